// Hochreiter and Schmidhuber's long short-term memory, with a forget gate.
#pragma once

#include <algorithm>
#include <array>

#include "oplearn/math/short_rows.hpp"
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
      copy_entries(x.middle_cols(t * inputs_, inputs_), now.joined.middle_cols(0, inputs_));
      copy_entries(t > 0 ? h.middle_cols((t - 1) * width_, width_) : View<Scalar>{},
                   now.joined.middle_cols(inputs_, width_));
      for (Index gate = 0; gate < 4; ++gate) gates_.copy(gate).forward(parameters, now.joined, now.gates[gate]);
      const auto& [i, f, o, g] = now.gates;
      activate(Activation::sigmoid, i.data, i.data, 3 * count);
      activate(Activation::tanh, g.data, g.data, count);
      times<Scalar>(i, g, now.cell);
      if (t > 0) times<Scalar>(f, step(tape, t - 1, rows).cell, now.cell, now.cell);
      activate(Activation::tanh, now.cell.data, now.squashed.data, count);
      multiply_entries(o, now.squashed, h.middle_cols(t * width_, width_));
    }
  }

  /// After forward() with the same tape, which stays as it is. Adds to dx if it has data.
  template <class Scalar>
  void backward(const Scalar* parameters, ConstView<Scalar> dh, const Scalar* tape, Scalar* work, Sink<Scalar> sink,
                View<Scalar> dx = {}) const {
    const Index rows = dh.rows;
    // The derivatives in one step's values. `joined` and `cell` carry over to the step before, and `squashed` is for h.
    const Step<Scalar> d = step(work, 0, rows);
    copy_entries({}, d.joined);
    copy_entries({}, d.cell);
    for (Index t = dh.cols / width_ - 1; t >= 0; --t) {
      const Step<const Scalar> now = step(tape, t, rows);
      const auto& [i, f, o, g] = now.gates;
      copy_entries(dh.middle_cols(t * width_, width_), d.squashed);
      add_entries(d.joined.middle_cols(inputs_, width_), d.squashed);
      times<Scalar>(d.squashed, now.squashed, d.gates[2]);
      scale_by_slope(Activation::tanh, now.squashed.data, now.squashed.data, d.squashed.data, rows * width_);
      times<Scalar>(d.squashed, o, d.cell, d.cell);
      times<Scalar>(d.cell, g, d.gates[0]);
      if (t == 0) copy_entries({}, d.gates[1]);
      if (t > 0) times<Scalar>(d.cell, step(tape, t - 1, rows).cell, d.gates[1]);
      times<Scalar>(d.cell, i, d.gates[3]);
      scale_by_slope(Activation::sigmoid, i.data, i.data, d.gates[0].data, 3 * rows * width_);
      scale_by_slope(Activation::tanh, g.data, g.data, d.gates[3].data, rows * width_);
      times<Scalar>(d.cell, f, d.cell);
      for (Index gate = 0; gate < 4; ++gate) {
        gates_.copy(gate).backward(parameters, now.joined, d.gates[gate], sink, d.joined, gate > 0,
                                   work + step_size(rows));
      }
      if (dx.data) add_entries(d.joined.middle_cols(0, inputs_), dx.middle_cols(t * inputs_, inputs_));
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

  /// multiply_entries() on blocks without gaps.
  template <class Scalar>
  EIGEN_ALWAYS_INLINE static void times(ConstView<Scalar> a, ConstView<Scalar> b, View<Scalar> to,
                                        ConstView<Scalar> start = {}) {
    multiply_values(a.data, b.data, start.data, to.data, to.rows * to.cols);
  }

  Index inputs_ = 0;
  Index width_ = 0;
  Dense gates_;
};

}  // namespace oplearn
