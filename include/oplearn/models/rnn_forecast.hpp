#pragma once

#include <string>
#include <vector>

#include "oplearn/models/mlp_forecast.hpp"

namespace oplearn {

struct RnnForecastArchitecture {
  std::vector<Index> hidden = {16};
  Activation activation = Activation::tanh;
  /// Whether a step also reads the inputs at the sample that it predicts, as the other models do.
  bool feedthrough = true;
  double change_unit = 0;  ///< see ChangeNetwork; the fit sets it

  static void fields(auto& self, auto&& field) {
    field("hidden", self.hidden);
    field("activation", self.activation);
    field("feedthrough", self.feedthrough);
    field("change_unit", self.change_unit);
  }
};

/// A dense network that predicts the measured channels one sample ahead, rolled out on its own predictions.
/// Further states are rolled out too, and take whatever values serve the outputs.
template <class Scalar>
class RnnForecast final : public ForecastNetwork<Scalar> {
 public:
  static constexpr const char* kind = "rnn";
  using Architecture = RnnForecastArchitecture;

  RnnForecast(const WindowShape& shape, const Architecture& architecture)
      : ForecastNetwork<Scalar>(shape),
        architecture_(architecture),
        step_({shape.measured, shape.measured, shape.inputs, shape.history, 1},
              {architecture.hidden, architecture.activation, architecture.change_unit}) {
    this->sizes_.parameters = step_.sizes().parameters;
    require_range("horizon x the values of an RNN's step", shape.horizon * (step_size(2) - step_size(1)), 0,
                  sequence_tape_limit);
  }

  void describe(Record& record) const override {
    record.put("kind", std::string(kind));
    record.put("architecture", architecture_);
  }
  bool causal() const override { return true; }

  void initialise(Scalar* parameters, Random& random) const override { step_.initialise(parameters, random); }

  Index scratch_size(Index rows) const override { return Tape(*this, rows, nullptr).arena.used(); }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    const WindowShape& shape = this->shape_;
    const Tape tape(*this, x.rows, scratch);
    copy_entries(measured(x, 0), measured(tape.path, 0));
    for (Index k = 0; k < shape.horizon; ++k) {
      write_window(x, k, tape);
      const View<Scalar> next = sample(tape.path, k + 1);
      step_.forward(weights, tape.window, next, tape.steps + k * tape.step_size);
      copy_entries(next.middle_cols(0, shape.outputs), y.middle_cols(k * shape.outputs, shape.outputs));
    }
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch, Sink<Scalar> sink,
                View<Scalar> dx) const override {
    const WindowShape& shape = this->shape_;
    const Tape tape(*this, x.rows, scratch);
    flat(tape.d_path).setZero();
    for (Index k = shape.horizon - 1; k >= 0; --k) {
      write_window(x, k, tape);
      const View<Scalar> d_next = sample(tape.d_path, k + 1);
      add_entries(dy.middle_cols(k * shape.outputs, shape.outputs), d_next.middle_cols(0, shape.outputs));
      flat(tape.d_window).setZero();
      step_.backward(weights, tape.window, d_next, tape.steps + k * tape.step_size, sink, tape.d_window);
      add_entries(measured(tape.d_window, 0), measured(tape.d_path, k));
      if (dx.data) add_entries(inputs(tape.d_window, 0), inputs(dx, k));
    }
    if (dx.data) add_entries(measured(tape.d_path, 0), measured(dx, 0));
  }

 private:
  struct Tape {
    Arena<Scalar> arena;
    Index step_size;
    Scalar* steps;
    View<Scalar> path, d_path;  ///< the measured channels at -history..horizon
    View<Scalar> window, d_window;

    Tape(const RnnForecast& net, Index rows, Scalar* scratch)
        : arena(scratch), step_size(net.step_size(rows)), steps(arena.take(net.shape_.horizon * step_size)) {
      for (auto* part : {&path, &d_path}) *part = arena.take(rows, net.shape_.span() * net.shape_.measured);
      for (auto* part : {&window, &d_window}) *part = arena.take(rows, net.step_.sizes().inputs);
    }
  };

  Index step_size(Index rows) const { return Arena<Scalar>::rounded(step_.scratch_size(rows)); }

  View<Scalar> sample(View<Scalar> path, Index k) const {
    return path.middle_cols(this->shape_.measured_at(k), this->shape_.measured);
  }
  /// What the step from sample k reads of a path or a window.
  template <class T>
  View<T> measured(View<T> values, Index k) const {
    return values.middle_cols(k * this->shape_.measured, this->shape_.measured_at(1));
  }
  template <class T>
  View<T> inputs(View<T> window, Index k) const {
    const WindowShape& shape = this->shape_;
    return window.middle_cols(shape.inputs_at(k - shape.history),
                              (shape.history + (architecture_.feedthrough ? 2 : 1)) * shape.inputs);
  }

  void write_window(ConstView<Scalar> x, Index k, const Tape& tape) const {
    if (!architecture_.feedthrough) flat(tape.window).setZero();
    copy_entries(measured(tape.path, k), measured(tape.window, 0));
    copy_entries(inputs(x, k), inputs(tape.window, 0));
  }

  Architecture architecture_;
  MlpForecast<Scalar> step_;
};

}  // namespace oplearn
