#include "control/random_models.hpp"
#include "realtime/model_list.hpp"

namespace oplearn::testing {

TEST_CASE("Save a forecaster of every kind for tests/realtime", "[.][save-models]") {
  const WindowShape shape{.outputs = 2, .measured = 3, .inputs = 2, .history = 1, .horizon = 6};
  ModelList list("forecasters");
  for (const Forecaster<double>& model : random_forecasters(shape)) {
    const RowVector<double> window = random_window(model);
    list.add(model, window, model.predict(measured_of(shape, window), inputs_of(shape, window)));
  }
}

}  // namespace oplearn::testing
