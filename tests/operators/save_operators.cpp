#include "operators/suite.hpp"
#include "realtime/model_list.hpp"

namespace oplearn::testing {

TEST_CASE("Save an operator of every kind for tests/realtime", "[.][save-models]") {
  const Matrix<double> input = smooth_functions(1, 2).inputs;
  ModelList list("operators");
  for (const OperatorCase& kind : operator_cases()) {
    const OperatorModel<double> model = kind.fit(smooth_functions(40, 1));
    list.add(model, input, model.predict(input));
  }
}

}  // namespace oplearn::testing
