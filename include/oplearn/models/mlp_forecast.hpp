#pragma once

#include <string>
#include <vector>

#include "oplearn/models/change_network.hpp"
#include "oplearn/nn/mlp.hpp"

namespace oplearn {

struct MlpForecastArchitecture {
  std::vector<Index> hidden = {16};
  Activation activation = Activation::tanh;
  double change_unit = 0;  ///< see ChangeNetwork; the fit sets it

  static void fields(auto& self, auto&& field) {
    field("hidden", self.hidden);
    field("activation", self.activation);
    field("change_unit", self.change_unit);
  }
};

/// The multi-output DNN: one dense network from the whole window to the whole forecast. So it is not causal.
template <class Scalar>
class MlpForecast final : public ChangeNetwork<Scalar> {
 public:
  static constexpr const char* kind = "mlp";
  using Architecture = MlpForecastArchitecture;

  MlpForecast(const WindowShape& shape, const Architecture& architecture)
      : ChangeNetwork<Scalar>(shape, architecture.change_unit), architecture_(architecture) {
    ParameterLayout layout;
    mlp_ = Mlp(layout, shape.window_size(), architecture.hidden, shape.forecast_size(), architecture.activation);
    this->sizes_.parameters = layout.size();
  }

  void describe(Record& record) const override {
    record.put("kind", std::string(kind));
    record.put("architecture", architecture_);
  }
  bool causal() const override { return false; }

  void initialise(Scalar* parameters, Random& random) const override {
    mlp_.initialise(parameters, random, this->last_gain());
  }

 private:
  Index body_size(Index rows) const override { return mlp_.tape_size(rows) + mlp_.work_size(rows); }

  void body_forward(const Scalar* parameters, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    mlp_.forward(parameters, x, y, scratch);
  }
  void body_backward(const Scalar* parameters, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch,
                     Sink<Scalar> sink, View<Scalar> dx) const override {
    mlp_.backward(parameters, x, dy, scratch, scratch + mlp_.tape_size(x.rows), sink, dx);
  }

  Architecture architecture_;
  Mlp mlp_;
};

}  // namespace oplearn
