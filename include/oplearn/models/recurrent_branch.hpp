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
                    std::clamp<Index>((1 << 16) / (shape.horizon * step_size) / 8 * 8, 16, 64)};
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
    start(weights.parameters, x, tape);
    advance(weights.parameters, x, y, tape);
  }

  /// As forward() for one window, which leaves its last state in `state`. Unless `fresh`, it starts from there too.
  void resume(const Scalar* parameters, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch, View<Scalar> state,
              bool fresh) const {
    const Tape tape(*this, 1, scratch);
    if (fresh) {
      start(parameters, x, tape);
    } else {
      state_at(tape, 0).matrix() = state.matrix();
    }
    advance(parameters, x, y, tape);
    state.matrix() = state_at(tape, shape_.horizon).matrix();
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch, Sink<Scalar> sink,
                View<Scalar> dx) const override {
    const Tape tape(*this, x.rows, scratch);
    const Index outputs = shape_.outputs;
    const Index inputs = shape_.inputs;
    // The first columns of d_argument carry the derivative in the state back through the steps.
    const View<Scalar> d = tape.d_argument;
    flat(d).setZero();
    for (Index step = shape_.horizon - 1; step >= 0; --step) {
      for (Index i = 0; i < x.rows; ++i) {
        for (Index j = 0; j < outputs; ++j) d(i, j) += dy(i, step * outputs + j);
        for (Index j = 0; j < states(); ++j) tape.change(i, j) = d(i, j) * rate_(j);
      }
      branch_.backward(weights.parameters, tape.argument(step), tape.change, tape.branch_tape(step), tape.work, sink,
                       d);
      for (Index i = 0; i < x.rows && dx.data != nullptr; ++i) {
        Scalar* const du = &dx(i, shape_.inputs_at(step));
        for (Index j = 0; j < inputs; ++j) {
          const Scalar ahead = immediate_ ? std::exchange(d(i, states() + inputs + j), 0) : 0;
          du[j] += std::exchange(d(i, states() + j), 0) - ahead;
          du[inputs + j] += ahead;
        }
      }
    }
    tape.change.matrix() = d.middle_cols(0, states()).matrix() * rate_.asDiagonal();
    flat(tape.d_features).setZero();
    root_.backward(weights.parameters, tape.features, tape.change, tape.root_tape, tape.work, sink,
                   dx.data ? tape.d_features : dx);
    if (dx.data == nullptr) return;
    changes_.backward(shape_, tape.d_features, dx);
    dx.middle_cols(shape_.measured_at(0), outputs).matrix() += d.middle_cols(0, outputs).matrix();
  }

  /// Carries the derivative of the state in the parameters forward, so that the cost grows with the horizon and not
  /// with its square.
  void parameter_jacobian(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch,
                          View<Scalar> rows) const override {
    forward(weights, x, y, scratch);
    const Tape tape(*this, x.rows, scratch);
    const Index n = states();
    const Index size = this->sizes_.parameters;
    LocalJacobians root(root_, rate_, 1, size);
    LocalJacobians branch(branch_, rate_, std::min<Index>(shape_.horizon, 8), branch_size_);
    Matrix<Scalar> sensitivity(n, size);
    Matrix<Scalar> next(n, size);
    for (Index i = 0; i < x.rows; ++i) {
      root.compute(weights.parameters, tape.features.middle_rows(i, 1));
      sensitivity = root.in_parameters;
      for (Index step = 0; step < shape_.horizon; ++step) {
        const Index place = step % branch.capacity;
        if (place == 0) {
          const View<Scalar> first = tape.argument(step);
          branch.compute(weights.parameters, {first.row(i), std::min(branch.capacity, shape_.horizon - step),
                                              first.cols, first.rows * first.cols});
        }
        const View<Scalar> transition = view(branch.in_arguments).middle_rows(place * n, n).middle_cols(0, n);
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
  struct Tape {
    Arena<Scalar> arena;
    Index rows, branch_tape_size;
    Scalar *work, *root_tape, *branch_tapes;
    View<Scalar> features, d_features, arguments, d_argument, change;

    Tape(const RecurrentBranch& net, Index row_count, Scalar* scratch)
        : arena(scratch),
          rows(row_count),
          branch_tape_size(net.branch_.tape_size(rows)),
          work(arena.take(std::max(net.root_.work_size(rows), net.branch_.work_size(rows)))),
          root_tape(arena.take(net.root_.tape_size(rows))),
          branch_tapes(arena.take(net.shape_.horizon * branch_tape_size)),
          features(arena.take(rows, net.root_.inputs)),
          d_features(arena.take(rows, features.cols)),
          arguments(arena.take((net.shape_.horizon + 1) * rows, net.branch_.inputs)),
          d_argument(arena.take(rows, arguments.cols)),
          change(arena.take(rows, net.states())) {}

    /// What the branch reads at a step.
    View<Scalar> argument(Index step) const { return arguments.middle_rows(step * rows, rows); }
    Scalar* branch_tape(Index step) const { return branch_tapes + step * branch_tape_size; }
  };

  /// The derivatives of rate * part(argument) for a few arguments. Row i * states + j is for state j at argument i.
  struct LocalJacobians {
    const SkipMlp& part;
    const RowVector<Scalar>& rate;
    Index capacity;
    Matrix<Scalar> in_parameters, in_arguments, seeds;
    Vector<Scalar> tape, work;

    LocalJacobians(const SkipMlp& skip_mlp, const RowVector<Scalar>& rates, Index rows, Index parameter_count)
        : part(skip_mlp),
          rate(rates),
          capacity(rows),
          in_parameters(rows * rate.size(), parameter_count),
          in_arguments(rows * rate.size(), part.inputs),
          seeds(rows, rate.size()),
          tape(part.tape_size(rows)),
          work(part.work_size(rows)) {}

    void compute(const Scalar* parameters, ConstView<Scalar> arguments) {
      const View<Scalar> seed = view(seeds).middle_rows(0, arguments.rows);
      part.forward(parameters, arguments, seed, tape.data());
      in_parameters.setZero();
      in_arguments.setZero();
      for (Index j = 0; j < rate.size(); ++j) {
        seeds.setZero();
        seeds.col(j).setConstant(rate(j));
        part.backward(parameters, arguments, seed, tape.data(), work.data(),
                      {view(in_parameters).row(j), rate.size() * in_parameters.cols()},
                      {view(in_arguments).row(j), arguments.rows, arguments.cols, rate.size() * arguments.cols});
      }
    }
  };

  View<Scalar> state_at(const Tape& tape, Index step) const { return tape.argument(step).middle_cols(0, states()); }

  void start(const Scalar* parameters, ConstView<Scalar> x, const Tape& tape) const {
    changes_.forward(shape_, x, tape.features);
    root_.forward(parameters, tape.features, tape.change, tape.root_tape);
    const View<Scalar> state = state_at(tape, 0);
    for (Index i = 0; i < x.rows; ++i) {
      for (Index j = 0; j < states(); ++j) state(i, j) = tape.change(i, j) * rate_(j);
      for (Index j = 0; j < shape_.outputs; ++j) state(i, j) += x(i, shape_.measured_at(0) + j);
    }
  }

  void advance(const Scalar* parameters, ConstView<Scalar> x, View<Scalar> y, const Tape& tape) const {
    const Index n = states();
    const Index inputs = shape_.inputs;
    for (Index step = 0; step < shape_.horizon; ++step) {
      const View<Scalar> now = tape.argument(step);
      const View<Scalar> next = tape.argument(step + 1);
      const ConstView<Scalar> u = x.middle_cols(shape_.inputs_at(step), 2 * inputs);
      for (Index j = 0; j < inputs; ++j) {
        for (Index i = 0; i < x.rows; ++i) now(i, n + j) = u(i, j);
        for (Index i = 0; i < x.rows && immediate_; ++i) now(i, n + inputs + j) = u(i, inputs + j) - u(i, j);
      }
      branch_.forward(parameters, now, tape.change, tape.branch_tape(step));
      for (Index i = 0; i < x.rows; ++i) {
        for (Index j = 0; j < n; ++j) next(i, j) = now(i, j) + rate_(j) * tape.change(i, j);
        for (Index j = 0; j < shape_.outputs; ++j) y(i, step * shape_.outputs + j) = next(i, j);
      }
    }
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
