#pragma once

#include <algorithm>
#include <vector>

#include "oplearn/models/causal_deeponet.hpp"
#include "oplearn/models/change_features.hpp"
#include "oplearn/nn/skip_mlp.hpp"

namespace oplearn {

struct RecurrentBranchArchitecture {
  Index order = 5;  ///< states besides the outputs
  std::vector<Index> hidden = {16};
  std::vector<Index> root_hidden = {8};
  Activation activation = Activation::tanh;
  Gate gate = Gate::step;  ///< step or strict
  ChangeFeatures<double> changes;

  static void fields(auto& self, auto&& field) {
    field("order", self.order);
    field("hidden", self.hidden);
    field("root_hidden", self.root_hidden);
    field("activation", self.activation);
    field("gate", self.gate);
    field("changes", self.changes);
  }
};

/// A root and a branch that carries a state from step to step, so that inputs at different times can interact:
///
///   s_0 = (y_0, 0) + rate * root(past, u_0)
///   s_i+1 = s_i + rate * branch(s_i, u_i, u_i+1 - u_i)    (with strict gates, without the last argument)
///
/// The outputs are the first states. With zero weights nothing changes, which is where weight decay leads. The rate
/// of an output is its usual change per sample. That of the other states is 1: were they slow, they could grow
/// unnoticed within the windows of training, and blow up a long simulation.
///
/// Within it, as in a SkipMlp, each window is a column.
template <class Scalar>
class RecurrentBranch final : public Network<Scalar> {
 public:
  RecurrentBranch(const WindowShape& shape, const RecurrentBranchArchitecture& architecture)
      : shape_(shape), changes_(architecture.changes.cast<Scalar>()), immediate_(architecture.gate == Gate::step) {
    require(architecture.gate != Gate::sigmoid, "sigmoid gates are for the published form (--paper)");
    require_range("the order", architecture.order, 0, 1024);
    changes_.check(shape);
    const Index states = shape.outputs + architecture.order;
    rate_.setOnes(states);
    rate_.head(shape.outputs) = changes_.measured.head(shape.outputs);

    ParameterLayout layout;
    branch_ = {layout, states + shape.inputs * (immediate_ ? 2 : 1), architecture.hidden, states,
               architecture.activation};
    branch_size_ = layout.size();
    root_ = {layout, shape.inputs_at(1), architecture.root_hidden, states, architecture.activation};
    const Index step_size = branch_.inputs + branch_.tape_size(1);
    require_range("horizon x width", shape.horizon * step_size, 1, 1 << 24);
    this->sizes_ = {shape.window_size(),
                    shape.forecast_size(),
                    layout.size(),
                    0,
                    0,
                    std::clamp<Index>((1 << 17) / (shape.horizon * step_size) / 16 * 16, 16, 96)};
  }

  Index states() const { return rate_.size(); }
  bool strict() const { return !immediate_; }
  const ChangeFeatures<Scalar>& changes() const { return changes_; }
  const RowVector<Scalar>& rate() const { return rate_; }
  const SkipMlp& root() const { return root_; }
  const SkipMlp& branch() const { return branch_; }

  void initialise(Scalar* parameters, Random& random) const override {
    root_.initialise(parameters, random, 0.2);
    branch_.initialise(parameters, random, 0.2);
    // Every state starts out stable.
    for (Index j = 0; j < states(); ++j) branch_.linear(parameters)(j, j) -= Scalar(0.3);
  }

  Index scratch_size(Index rows) const override { return Tape(*this, rows, nullptr).arena.used(); }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    const Tape tape(*this, x.rows, scratch);
    transpose(x, tape.window);
    start(weights.parameters, tape);
    advance(weights.parameters, tape, y, shape_.outputs);
  }

  /// As forward() for one window, which leaves its last state in `state`. Unless `fresh`, it starts from there too.
  void resume(const Scalar* parameters, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch, View<Scalar> state,
              bool fresh) const {
    const Tape tape(*this, 1, scratch);
    transpose(x, tape.window);
    fresh ? start(parameters, tape) : transpose(state, state_at(tape, 0));
    advance(parameters, tape, y, states());
    transpose(state_at(tape, shape_.horizon), state);
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch, Sink<Scalar> sink,
                View<Scalar> dx) const override {
    const Tape tape(*this, x.rows, scratch);
    const Index outputs = shape_.outputs;
    const Index inputs = shape_.inputs;
    transpose(dy, tape.forecast);
    // Its first rows carry the derivative in the state back through the steps.
    const View<Scalar> d = tape.d_argument.middle_rows(0, dx.data ? branch_.inputs : states());
    copy_values<Scalar>(nullptr, d.data, d.rows * d.cols);
    for (Index step = shape_.horizon - 1; step >= 0; --step) {
      add_multiple(Scalar{1}, tape.forecast.row(step * outputs), d.data, outputs * d.cols);
      add_rates({}, d, tape.change);
      branch_.backward(weights.parameters, tape.argument(step), tape.change,
                       step + 1 < shape_.horizon ? states() : outputs, tape.branch_tape(step), tape.work, sink, d);
      for (Index i = 0; i < x.rows && dx.data != nullptr; ++i) {
        Scalar* const du = &dx(i, shape_.inputs_at(step));
        for (Index j = 0; j < inputs; ++j) {
          const Scalar ahead = immediate_ ? std::exchange(d(states() + inputs + j, i), 0) : 0;
          du[j] += std::exchange(d(states() + j, i), 0) - ahead;
          du[inputs + j] += ahead;
        }
      }
    }
    add_rates({}, d, tape.change);
    if (dx.data) copy_values<Scalar>(nullptr, tape.d_features.data, root_.inputs * x.rows);
    root_.backward(weights.parameters, tape.features, tape.change, states(), tape.root_tape, tape.work, sink,
                   dx.data ? tape.d_features : dx);
    if (dx.data == nullptr) return;
    const View<Scalar> d_features{tape.window.data, x.rows, root_.inputs};
    transpose(tape.d_features, d_features);
    changes_.backward(shape_, d_features, dx);
    for (Index i = 0; i < x.rows; ++i) {
      for (Index j = 0; j < outputs; ++j) dx(i, shape_.measured_at(0) + j) += d(j, i);
    }
  }

  /// Carries the derivative of the state in the parameters forward, so that the cost grows with the horizon and not
  /// with its square.
  void parameter_jacobian(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch,
                          View<Scalar> rows) const override {
    forward(weights, x, y, scratch);
    const Tape tape(*this, x.rows, scratch);
    const Index n = states();
    const Index size = this->sizes_.parameters;
    LocalJacobians root(root_, rate_, 1, size, false);
    LocalJacobians branch(branch_, rate_, std::min<Index>(shape_.horizon, 8), branch_size_, true);
    Matrix<Scalar> sensitivity(n, size);
    Matrix<Scalar> next(n, size);
    for (Index i = 0; i < x.rows; ++i) {
      root.compute(weights.parameters, tape.features.middle_cols(i, 1), 1);
      sensitivity = root.in_parameters;
      for (Index step = 0; step < shape_.horizon; ++step) {
        const Index place = step % branch.capacity;
        if (place == 0) {
          const Index count = std::min(branch.capacity, shape_.horizon - step);
          branch.compute(weights.parameters,
                         tape.arguments.middle_rows(step * branch_.inputs, count * branch_.inputs).middle_cols(i, 1),
                         count);
        }
        const View<Scalar> transition = view(branch.in_states).middle_rows(place * n, n);
        for (Index j = 0; j < n; ++j) transition(j, j) += 1;
        multiply(transition, view(sensitivity), view(next));
        next.leftCols(branch_size_) += branch.in_parameters.middleRows(place * n, n);
        sensitivity.swap(next);
        rows.middle_rows(i * y.cols + step * shape_.outputs, shape_.outputs).middle_cols(0, size).matrix() =
            sensitivity.topRows(shape_.outputs);
      }
    }
  }

 private:
  /// Its views have a column for each window.
  struct Tape {
    Arena<Scalar> arena;
    Index branch_tape_size;
    Scalar *work, *root_tape, *branch_tapes;
    View<Scalar> window, features, d_features, arguments, d_argument, change, forecast;

    Tape(const RecurrentBranch& net, Index count, Scalar* scratch)
        : arena(scratch),
          branch_tape_size(net.branch_.tape_size(count)),
          work(arena.take(std::max(net.root_.work_size(count), net.branch_.work_size(count)))),
          root_tape(arena.take(net.root_.tape_size(count))),
          branch_tapes(arena.take(net.shape_.horizon * branch_tape_size)),
          window(arena.take(net.sizes_.inputs, count)),
          features(arena.take(net.root_.inputs, count)),
          d_features(arena.take(features.rows, count)),
          arguments(arena.take((net.shape_.horizon + 1) * net.branch_.inputs, count)),
          d_argument(arena.take(net.branch_.inputs, count)),
          change(arena.take(net.states(), count)),
          forecast(arena.take(net.sizes_.outputs, count)) {}

    /// What the branch reads at a step.
    View<Scalar> argument(Index step) const { return arguments.middle_rows(step * d_argument.rows, d_argument.rows); }
    Scalar* branch_tape(Index step) const { return branch_tapes + step * branch_tape_size; }
  };

  /// The derivatives of rate * part(argument) for a few arguments. Row i * states + j is for state j at argument i.
  struct LocalJacobians {
    const SkipMlp& part;
    const RowVector<Scalar>& rate;
    Index capacity;
    Matrix<Scalar> in_parameters, in_states, arguments, seeds, slopes;
    Vector<Scalar> tape, work;

    LocalJacobians(const SkipMlp& skip_mlp, const RowVector<Scalar>& rates, Index count, Index parameter_count,
                   bool reads_states)
        : part(skip_mlp),
          rate(rates),
          capacity(count),
          in_parameters(count * rate.size(), parameter_count),
          in_states(count * rate.size(), rate.size()),
          arguments(part.inputs, count),
          seeds(rate.size(), count),
          slopes(reads_states ? rate.size() : 0, count),
          tape(part.tape_size(count)),
          work(part.work_size(count)) {}

    /// `column` holds `count` arguments, one below the other.
    void compute(const Scalar* parameters, ConstView<Scalar> column, Index count) {
      const auto used = [&](Matrix<Scalar>& values) { return view(values).middle_cols(0, count); };
      const Index states = rate.size();
      for (Index i = 0; i < count; ++i) {
        for (Index k = 0; k < part.inputs; ++k) arguments(k, i) = column(i * part.inputs + k, 0);
      }
      part.forward(parameters, used(arguments), used(seeds), tape.data());
      in_parameters.setZero();
      for (Index j = 0; j < states; ++j) {
        seeds.setZero();
        fill_values(rate(j), view(seeds).row(j), count);
        slopes.setZero();
        part.backward(parameters, used(arguments), used(seeds), j + 1, tape.data(), work.data(),
                      {view(in_parameters).row(j), states * in_parameters.cols()}, used(slopes));
        transpose(used(slopes), View<Scalar>{view(in_states).row(j), count, slopes.rows(), states * states});
      }
    }
  };

  View<Scalar> state_at(const Tape& tape, Index step) const { return tape.argument(step).middle_rows(0, states()); }

  /// to = start + rate * from, for each state in `to`. A start without data is zero.
  void add_rates(ConstView<Scalar> start, ConstView<Scalar> from, View<Scalar> to) const {
    for (Index j = 0; j < to.rows; ++j) set_sum(start.row(j), rate_(j), from.row(j), to.row(j), to.cols);
  }

  void start(const Scalar* parameters, const Tape& tape) const {
    changes_.forward_columns(shape_, tape.window, tape.features);
    root_.forward(parameters, tape.features, tape.change, tape.root_tape);
    const View<Scalar> state = state_at(tape, 0);
    add_rates({}, tape.change, state);
    add_multiple(Scalar{1}, tape.window.row(shape_.measured_at(0)), state.data, shape_.outputs * state.cols);
  }

  /// Of the last state, only the first `wanted` values are computed.
  void advance(const Scalar* parameters, const Tape& tape, View<Scalar> y, Index wanted) const {
    const Index input_values = shape_.inputs * y.rows;
    for (Index step = 0; step < shape_.horizon; ++step) {
      const View<Scalar> now = tape.argument(step);
      const Scalar* const u = tape.window.row(shape_.inputs_at(step));
      copy_values(u, now.row(states()), input_values);
      if (immediate_) set_sum(u + input_values, Scalar{-1}, u, now.row(states() + shape_.inputs), input_values);
      const View<Scalar> change = tape.change.middle_rows(0, step + 1 < shape_.horizon ? states() : wanted);
      branch_.forward(parameters, now, change, tape.branch_tape(step));
      const View<Scalar> next = tape.argument(step + 1).middle_rows(0, change.rows);
      add_rates(now, change, next);
      copy_values(next.data, tape.forecast.row(step * shape_.outputs), shape_.outputs * y.rows);
    }
    transpose(tape.forecast, y);
  }

  WindowShape shape_;
  ChangeFeatures<Scalar> changes_;
  bool immediate_;  ///< whether the input at the end of a step acts within it
  RowVector<Scalar> rate_;
  SkipMlp branch_;
  SkipMlp root_;
  Index branch_size_ = 0;  ///< the branch's parameters come first
};

}  // namespace oplearn
