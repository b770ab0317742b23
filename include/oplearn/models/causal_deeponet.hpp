// Nghiem, Nguyen, Nguyen and Nguyen, "Causal Deep Operator Networks for Data-Driven Modeling of Dynamical Systems".
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "oplearn/models/forecast_network.hpp"
#include "oplearn/nn/basis_combiner.hpp"
#include "oplearn/nn/mlp.hpp"

namespace oplearn {

/// When the input of sample i starts to act.
enum class Gate {
  step,     ///< at t_i, as published
  strict,   ///< just after t_i, so that a closed-loop log cannot teach the model its controller
  sigmoid,  ///< smoothly around t_i (equation 3), which lets a little of the future through
};
constexpr auto names_of(Gate) { return std::array{"step", "strict", "sigmoid"}; }

struct CausalDeepONetArchitecture {
  std::vector<Index> hidden = {8};  ///< widths, the same in root, branches and trunk
  Index rank = 4;                   ///< the paper's q: values per branch
  Activation activation = Activation::tanh;
  Gate gate = Gate::step;
  double sharpness = 10;  ///< the sigmoid's alpha, per sample period

  /// How far the gate of sample i is open at `time`, in samples.
  double opening(double time, Index i) const {
    const double since = time - static_cast<double>(i);
    if (gate == Gate::sigmoid) return 1 / (1 + std::exp(-sharpness * since));
    return since > 0 || (since == 0 && gate == Gate::step) ? 1 : 0;
  }

  static void fields(auto& self, auto&& field) {
    field("hidden", self.hidden);
    field("rank", self.rank);
    field("activation", self.activation);
    field("gate", self.gate);
    field("sharpness", self.sharpness);
  }
};

/// Equation 2: y(t) = sum over i = 0..horizon of gate_i(t) <h_i(past) g_i(t), c_i(u_i)>, with the root h, the trunk g
/// and a branch c_i for each sample. The trunk reads t / horizon, and has one set of values for each output.
template <class Scalar>
class CausalDeepONet final : public ForecastNetwork<Scalar> {
 public:
  static constexpr const char* kind = "causal-deeponet";
  using Architecture = CausalDeepONetArchitecture;

  CausalDeepONet(const WindowShape& shape, const Architecture& architecture)
      : ForecastNetwork<Scalar>(shape), architecture_(architecture) {
    require_range("the rank", architecture.rank, 1, 1 << 12);
    require_range("the sigmoid gate's sharpness", architecture.sharpness, 1e-6, 1e6);
    const Index steps = shape.horizon + 1;
    combiner_ = {shape.forecast_size(), steps * architecture.rank};
    require_range("horizon x horizon x outputs x rank", combiner_.seed_count(), 1, 1 << 26);
    ParameterLayout layout;
    const auto mlp = [&](Index inputs, Index outputs, Index copies) {
      return Mlp(layout, inputs, architecture.hidden, outputs, architecture.activation, {copies});
    };
    branches_ = mlp(shape.inputs, architecture.rank, steps);
    root_ = mlp(shape.past_size(), combiner_.rank, 1);
    trunk_ = mlp(1, shape.outputs * combiner_.rank, 1);

    std::vector<double> times(shape.horizon);
    std::iota(times.begin(), times.end(), 1.0);
    queries_ = queries_at(times);
    this->sizes_.parameters = layout.size();
    this->sizes_.shared = combiner_.shared_size() + trunk_.tape_size(shape.horizon);
    this->sizes_.seeds = combiner_.seed_count();
    this->sizes_.chunk_rows = 128;  // its many small layers are each transposed once a chunk
  }

  const Architecture& architecture() const { return architecture_; }
  const Mlp& root() const { return root_; }
  const Mlp& branches() const { return branches_; }
  const Mlp& trunk() const { return trunk_; }
  const BasisCombiner& combiner() const { return combiner_; }

  void describe(Record& record) const override {
    record.put("kind", std::string(kind));
    record.put("architecture", architecture_);
  }
  bool causal() const override { return architecture_.gate != Gate::sigmoid; }

  /// A product of three small factors has a flat start, so root and trunk start near a constant instead.
  void initialise(Scalar* parameters, Random& random) const override {
    branches_.initialise(parameters, random, 1 / std::sqrt(static_cast<double>(combiner_.rank)));
    for (const Mlp* factor : {&root_, &trunk_}) {
      factor->initialise(parameters, random);
      const Dense& last = factor->layers().back();
      for (Index i = 0; i < last.outputs; ++i) last.bias(parameters)[i] = static_cast<Scalar>(random.uniform(-1, 1));
    }
  }

  Index scratch_size(Index rows) const override { return Tape(*this, rows, nullptr).arena.used(); }

  void share(const Scalar* parameters, Scalar* shared) const override {
    write_basis(parameters, queries_, shared, shared + combiner_.shared_size());
    combiner_.share(shared);
  }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    const Tape tape(*this, x.rows, scratch);
    write_coefficients(weights.parameters, x, tape);
    combiner_.forward(weights.shared, tape.product, y);
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch, Sink<Scalar> sink,
                View<Scalar> dx) const override {
    const Tape tape(*this, x.rows, scratch);
    combiner_.backward(weights.shared, tape.product, dy, sink, this->sizes_.parameters, tape.d_branches);
    flat(tape.d_root) = flat(tape.d_branches) * flat(tape.branches);
    flat(tape.d_branches) *= flat(tape.root);
    root_.backward(weights.parameters, past(x), tape.d_root, tape.root_tape, tape.work, sink, dx.data ? past(dx) : dx);
    branches_.backward(weights.parameters, future(x), tape.d_branches, tape.branch_tape, tape.work, sink,
                       dx.data ? future(dx) : dx);
  }

  void backward_shared(Weights<Scalar> weights, Scalar* gradient, Scalar* scratch) const override {
    const View<Scalar> seeds = by_time(gradient + this->sizes_.parameters, queries_);
    apply_gates(queries_, seeds);
    trunk_.backward(weights.parameters, view(queries_.times), seeds, weights.shared + combiner_.shared_size(), scratch,
                    Sink<Scalar>{gradient});
  }

  Matrix<Scalar> forward_at(Weights<Scalar> weights, const RowVector<Scalar>& window,
                            std::span<const double> times) const override {
    Vector<Scalar> scratch = Vector<Scalar>::Zero(scratch_size(1));
    const Tape tape(*this, 1, scratch.data());
    write_coefficients(weights.parameters, {window.data(), 1, window.size()}, tape);
    constexpr Index block = 64;
    const Index outputs = this->shape_.outputs;
    Matrix<Scalar> basis(block * outputs, combiner_.rank);
    Vector<Scalar> trunk_tape(trunk_.tape_size(block));
    Matrix<Scalar> y(std::ssize(times), outputs);
    for (Index first = 0; first < y.rows(); first += block) {
      const Index count = std::min(block, y.rows() - first);
      write_basis(weights.parameters, queries_at(times.subspan(first, count)), basis.data(), trunk_tape.data());
      multiply(view(basis), View<Scalar>{tape.product.data, combiner_.rank, 1},
               View<Scalar>{view(y).row(first), count * outputs, 1});
    }
    return y;
  }

 private:
  struct Queries {
    Matrix<Scalar> times;  ///< a column, as the trunk reads them
    Matrix<Scalar> gates;  ///< times x basis functions
  };

  struct Tape {
    Arena<Scalar> arena;
    Scalar *work, *root_tape, *branch_tape;
    View<Scalar> root, branches, product, d_root, d_branches;

    Tape(const CausalDeepONet& net, Index rows, Scalar* scratch)
        : arena(scratch),
          work(arena.take(std::max(
              {net.root_.work_size(rows), net.branches_.work_size(rows), net.trunk_.work_size(net.shape_.horizon)}))),
          root_tape(arena.take(net.root_.tape_size(rows))),
          branch_tape(arena.take(net.branches_.tape_size(rows))) {
      for (View<Scalar>* part : {&root, &branches, &product, &d_root, &d_branches}) {
        *part = arena.take(rows, net.combiner_.rank);
      }
    }
  };

  template <class T>
  View<T> past(View<T> x) const {
    return x.middle_cols(0, this->shape_.past_size());
  }
  template <class T>
  View<T> future(View<T> x) const {
    return x.middle_cols(this->shape_.past_size(), x.cols - this->shape_.past_size());
  }
  /// A basis with the outputs of one time side by side, as the trunk writes them.
  View<Scalar> by_time(Scalar* basis, const Queries& queries) const {
    return {basis, queries.times.rows(), this->shape_.outputs * combiner_.rank};
  }

  Queries queries_at(std::span<const double> times) const {
    Queries queries{Matrix<Scalar>(times.size(), 1), Matrix<Scalar>(times.size(), combiner_.rank)};
    for (Index t = 0; t < std::ssize(times); ++t) {
      queries.times(t) = static_cast<Scalar>(times[t] / static_cast<double>(this->shape_.horizon));
      for (Index k = 0; k < combiner_.rank; ++k) {
        queries.gates(t, k) = static_cast<Scalar>(architecture_.opening(times[t], k / architecture_.rank));
      }
    }
    return queries;
  }

  void apply_gates(const Queries& queries, View<Scalar> basis) const {
    for (Index first = 0; first < basis.cols; first += combiner_.rank) {
      const View<Scalar> terms = basis.middle_cols(first, combiner_.rank);
      multiply_entries(terms, view(queries.gates), terms);
    }
  }

  void write_basis(const Scalar* parameters, const Queries& queries, Scalar* basis, Scalar* tape) const {
    trunk_.forward(parameters, view(queries.times), by_time(basis, queries), tape);
    apply_gates(queries, by_time(basis, queries));
  }

  void write_coefficients(const Scalar* parameters, ConstView<Scalar> x, const Tape& tape) const {
    root_.forward(parameters, past(x), tape.root, tape.root_tape);
    branches_.forward(parameters, future(x), tape.branches, tape.branch_tape);
    flat(tape.product) = flat(tape.root) * flat(tape.branches);
  }

  Architecture architecture_;
  Mlp root_;
  Mlp branches_;
  Mlp trunk_;
  BasisCombiner combiner_;
  Queries queries_;  ///< at the samples 1..horizon
};

}  // namespace oplearn
