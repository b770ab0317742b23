// Hochreiter and Schmidhuber's long short-term memory, with a forget gate.
#pragma once

#include <algorithm>
#include <array>

#include "oplearn/nn/activation.hpp"
#include "oplearn/nn/dense.hpp"

namespace oplearn {

/// One layer over sequences, from a zero state. A row is a sequence, first step first: x is rows x (steps * inputs)
/// and h is rows x (steps * width), so layers stack and the number of steps may change from call to call.
///
///   i, f, o = sigmoid([x_t, h_t-1] W + b),  g = tanh([x_t, h_t-1] W + b),  c_t = f c_t-1 + i g,  h_t = o tanh(c_t)
class Lstm {
 public:
  Lstm() = default;
  Lstm(ParameterLayout& layout, Index inputs, Index width) : inputs_(inputs), width_(width) {
    require_range("an LSTM's width", width, 1, 1 << 12);
    gates_ = Dense(layout, inputs + width, width, 4);
  }

  Index inputs() const { return inputs_; }
  Index width() const { return width_; }
  /// Copies 0 to 3 of this layer give i, f, o and g.
  const Dense& gates() const { return gates_; }

  /// The forget gate starts mostly open, so that early steps reach the loss.
  template <class Scalar>
  void initialise(Scalar* parameters, Random& random) const {
    for (Index gate = 0; gate < 4; ++gate) gates_.copy(gate).initialise(parameters, random);
    std::fill_n(gates_.copy(1).bias(parameters), width_, Scalar{1});
  }

  /// The values that forward() keeps for backward().
  Index tape_size(Index rows, Index steps) const { return steps * step_size(rows); }
  /// The values that backward() works in.
  Index work_size(Index rows) const { return step_size(rows) + gates_.size(); }

  template <class Scalar>
  void forward(const Scalar* parameters, ConstView<Scalar> x, View<Scalar> h, Scalar* tape) const {
    const Index rows = h.rows;
    const Index count = rows * width_;
    for (Index t = 0; t < h.cols / width_; ++t) {
      const Step<Scalar> now = step(tape, t, rows);
      copy<Scalar>(x.middle_cols(t * inputs_, inputs_), now.joined.middle_cols(0, inputs_));
      if (t == 0) now.joined.middle_cols(inputs_, width_).matrix().setZero();
      if (t > 0) copy<Scalar>(h.middle_cols((t - 1) * width_, width_), now.joined.middle_cols(inputs_, width_));
      for (Index gate = 0; gate < 4; ++gate) gates_.copy(gate).forward(parameters, now.joined, now.gates[gate]);
      const auto& [i, f, o, g] = now.gates;
      activate(Activation::sigmoid, i.data, i.data, 3 * count);
      activate(Activation::tanh, g.data, g.data, count);
      flat(now.cell) = flat(i) * flat(g);
      if (t > 0) flat(now.cell) += flat(f) * flat(step(tape, t - 1, rows).cell);
      activate(Activation::tanh, now.cell.data, now.squashed.data, count);
      h.middle_cols(t * width_, width_).matrix() = o.matrix().cwiseProduct(now.squashed.matrix());
    }
  }

  /// After forward() with the same tape, which stays as it is. Adds to dx if it has data.
  template <class Scalar>
  void backward(const Scalar* parameters, ConstView<Scalar> dh, const Scalar* tape, Scalar* work, Sink<Scalar> sink,
                View<Scalar> dx = {}) const {
    const Index rows = dh.rows;
    // The derivatives in one step's values. `joined` and `cell` carry over to the step before, and `squashed` is for h.
    const Step<Scalar> d = step(work, 0, rows);
    flat(d.joined).setZero();
    flat(d.cell).setZero();
    for (Index t = dh.cols / width_ - 1; t >= 0; --t) {
      const Step<const Scalar> now = step(tape, t, rows);
      const auto& [i, f, o, g] = now.gates;
      d.squashed.matrix() =
          dh.middle_cols(t * width_, width_).matrix() + d.joined.middle_cols(inputs_, width_).matrix();
      flat(d.cell) += flat(d.squashed) * flat(o) * (1 - flat(now.squashed).square());
      flat(d.gates[0]) = flat(d.cell) * flat(g);
      if (t == 0) flat(d.gates[1]).setZero();
      if (t > 0) flat(d.gates[1]) = flat(d.cell) * flat(step(tape, t - 1, rows).cell);
      flat(d.gates[2]) = flat(d.squashed) * flat(now.squashed);
      flat(d.gates[3]) = flat(d.cell) * flat(i);
      scale_by_slope(Activation::sigmoid, i.data, i.data, d.gates[0].data, 3 * rows * width_);
      scale_by_slope(Activation::tanh, g.data, g.data, d.gates[3].data, rows * width_);
      flat(d.cell) *= flat(f);
      for (Index gate = 0; gate < 4; ++gate) {
        gates_.copy(gate).backward(parameters, now.joined, d.gates[gate], sink, d.joined, gate > 0,
                                   work + step_size(rows));
      }
      if (dx.data) dx.middle_cols(t * inputs_, inputs_).matrix() += d.joined.middle_cols(0, inputs_).matrix();
    }
  }

 private:
  template <class T>
  struct Step {
    View<T> joined;                ///< x_t and h_t-1
    std::array<View<T>, 4> gates;  ///< one after another, without gaps
    View<T> cell;
    View<T> squashed;  ///< tanh(cell)
  };

  Index step_size(Index rows) const { return Arena<float>::rounded(rows * (inputs_ + 7 * width_)); }

  template <class T>
  Step<T> step(T* tape, Index t, Index rows) const {
    T* const start = tape + t * step_size(rows);
    const auto block = [&](Index index) { return View<T>{start + index * rows * width_, rows, width_}; };
    return {{block(6).data, rows, inputs_ + width_}, {block(0), block(1), block(2), block(3)}, block(4), block(5)};
  }

  template <class Scalar>
  static void copy(ConstView<Scalar> from, View<Scalar> to) {
    to.matrix() = from.matrix();
  }

  Index inputs_ = 0;
  Index width_ = 0;
  Dense gates_;
};

}  // namespace oplearn
