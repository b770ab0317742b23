#pragma once

#include <algorithm>
#include <vector>

#include "oplearn/nn/activation.hpp"
#include "oplearn/nn/dense.hpp"

namespace oplearn {

/// Several networks of one shape, run as a batch. Copy i writes the i-th block of the output's columns, and reads
/// the i-th block of the input's, or all of the input if that is shared.
struct Stack {
  Index copies = 1;
  bool shared_input = false;
};

/// Dense layers with an activation after each but the last.
class Mlp {
 public:
  Mlp() = default;
  Mlp(ParameterLayout& layout, Index inputs, const std::vector<Index>& hidden, Index outputs, Activation activation,
      Stack stack = {})
      : activation_(activation), copies_(stack.copies), input_step_(stack.shared_input ? 0 : inputs) {
    require_range("the number of hidden layers", std::ssize(hidden), 0, 64);
    for (const Index width : hidden) {
      require_range("a hidden layer's width", width, 1, 1 << 16);
      layers_.emplace_back(layout, inputs, width, copies_);
      widest_ = std::max(widest_, inputs = width);
    }
    layers_.emplace_back(layout, inputs, outputs, copies_);
    for (const Dense& layer : layers_) largest_ = std::max(largest_, layer.size());
  }

  /// Of the first copy.
  const std::vector<Dense>& layers() const { return layers_; }
  Index copies() const { return copies_; }
  /// From one copy's inputs to the next one's: 0 if they are shared.
  Index input_step() const { return input_step_; }
  /// Of the hidden layers.
  Index widest() const { return widest_; }
  Activation activation() const { return activation_; }

  /// `last_gain` scales the last layer's weights.
  template <class Scalar>
  void initialise(Scalar* parameters, Random& random, double last_gain = 1) const {
    for (const Dense& layer : layers_) {
      const double gain = &layer == &layers_.back() ? last_gain : 1;
      for (Index copy = 0; copy < copies_; ++copy) layer.copy(copy).initialise(parameters, random, gain);
    }
  }

  /// The values that forward() keeps for backward().
  Index tape_size(Index rows) const { return tape_offset(depth(), rows); }
  /// The values that backward() works in. Passes that do not overlap can share them.
  Index work_size(Index rows) const { return 2 * Arena<float>::rounded(rows * widest_) + largest_; }

  template <class Scalar>
  void forward(const Scalar* parameters, ConstView<Scalar> x, View<Scalar> y, Scalar* tape) const {
    // With few rows, copies advance together so that their short dependent sums overlap in the processor.
    // With many, each copy goes through alone and stays in the first cache.
    const Index rows = x.rows;
    const Index group = rows < 8 ? copies_ : 1;
    for (Index first = 0; first < copies_; first += group) {
      ConstView<Scalar> in = input_of(x, first);
      Index in_step = input_step_;
      for (Index l = 0; l < depth(); ++l) {
        const Hidden<Scalar> hidden = hidden_of(tape, l, first, rows);
        const Index step = rows * layers_[l].outputs;
        forward_copies(layers_[l].copy(first), parameters, in, in_step, hidden.z, step, group);
        activate(activation_, hidden.z.data, hidden.a.data, group * step);
        in = hidden.a;
        in_step = step;
      }
      const Index outputs = layers_.back().outputs;
      forward_copies(layers_.back().copy(first), parameters, in, in_step, y.middle_cols(first * outputs, outputs),
                     outputs, group);
    }
  }

  /// After forward() on the same x and tape, which stay as they are. Adds to dx if it has data.
  template <class Scalar>
  void backward(const Scalar* parameters, ConstView<Scalar> x, ConstView<Scalar> dy, const Scalar* tape, Scalar* work,
                Sink<Scalar> sink, View<Scalar> dx = {}) const {
    const Index rows = x.rows;
    const Index delta_size = Arena<Scalar>::rounded(rows * widest_);
    Scalar* const layer_work = work + 2 * delta_size;
    for (Index copy = 0; copy < copies_; ++copy) {
      ConstView<Scalar> delta = dy.middle_cols(copy * layers_.back().outputs, layers_.back().outputs);
      for (Index l = depth(); l > 0; --l) {
        const Hidden<const Scalar> hidden = hidden_of(tape, l - 1, copy, rows);
        const View<Scalar> below{work + (l % 2) * delta_size, rows, hidden.a.cols};
        layers_[l].copy(copy).backward(parameters, hidden.a, delta, sink, below, false, layer_work);
        scale_by_slope(activation_, hidden.z.data, hidden.a.data, below.data, rows * below.cols);
        delta = below;
      }
      layers_[0].copy(copy).backward(parameters, input_of(x, copy), delta, sink, dx.data ? input_of(dx, copy) : dx,
                                     true, layer_work);
    }
  }

  /// A hidden layer before and after its activation: one buffer unless needs_input(activation()).
  template <class T>
  struct Hidden {
    View<T> z;
    View<T> a;
  };
  template <class T>
  Hidden<T> hidden_of(T* tape, Index layer, Index copy, Index rows) const {
    const Index width = layers_[layer].outputs;
    T* const z = tape + tape_offset(layer, rows) + copy * rows * width;
    return {{z, rows, width}, {needs_input(activation_) ? z + layer_size(layer, rows) : z, rows, width}};
  }

 private:
  Index depth() const { return std::ssize(layers_) - 1; }
  Index layer_size(Index layer, Index rows) const {
    return Arena<float>::rounded(copies_ * rows * layers_[layer].outputs);
  }
  Index tape_offset(Index layer, Index rows) const {
    Index offset = 0;
    for (Index l = 0; l < layer; ++l) offset += layer_size(l, rows);
    return needs_input(activation_) ? 2 * offset : offset;
  }
  template <class T>
  View<T> input_of(View<T> x, Index copy) const {
    return x.middle_cols(copy * input_step_, layers_[0].inputs);
  }
  template <class Scalar>
  static void forward_copies(const Dense& first, const Scalar* parameters, ConstView<Scalar> x, Index x_step,
                             View<Scalar> y, Index y_step, Index count) {
    for (Index i = 0; i < count; ++i, x.data += x_step, y.data += y_step) first.copy(i).forward(parameters, x, y);
  }

  std::vector<Dense> layers_;
  Activation activation_ = Activation::tanh;
  Index copies_ = 1;
  Index input_step_ = 0;
  Index widest_ = 0;
  Index largest_ = 0;
};

}  // namespace oplearn
