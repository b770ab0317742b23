#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "oplearn/nn/mlp.hpp"

namespace oplearn {

/// A linear map plus an MLP of the same input, so that the MLP is left with only what is not linear.
///
/// Unlike other layers, it has a column for each sample. It is a few values wide, and so the samples fill the
/// registers.
struct SkipMlp {
  Index inputs = 0;
  Index outputs = 0;
  Index offset = 0;  ///< of the linear map, which needs no bias beside the MLP's
  Mlp mlp;

  SkipMlp() = default;
  SkipMlp(ParameterLayout& layout, Index input_count, const std::vector<Index>& hidden, Index output_count,
          Activation activation)
      : inputs(input_count),
        outputs(output_count),
        offset(layout.add(inputs, outputs)),
        mlp(layout, inputs, hidden, outputs, activation) {}

  template <class T>
  View<T> linear(T* parameters) const {
    return {parameters + offset, inputs, outputs};
  }

  /// `gain` is about the size of the output for inputs of size 1.
  template <class Scalar>
  void initialise(Scalar* parameters, Random& random, double gain) const {
    mlp.initialise(parameters, random, gain);
    linear(parameters).matrix() = random.normal_matrix<Scalar>(inputs, outputs) * Scalar(gain / std::sqrt(inputs));
  }

  Index tape_size(Index samples) const { return mlp.tape_size(samples); }
  Index work_size(Index samples) const { return 3 * block(samples); }

  /// y has a row for as many of the first outputs as are wanted.
  template <class Scalar>
  void forward(const Scalar* parameters, ConstView<Scalar> x, View<Scalar> y, Scalar* tape) const {
    ConstView<Scalar> below = x;
    for (Index l = 0; l <= depth(); ++l) {
      const Dense& layer = mlp.layers()[l];
      const View<Scalar> z = l < depth() ? hidden(tape, l, x.cols).z : y;
      for (Index j = 0; j < z.rows; ++j) fill_values(layer.bias(parameters)[j], z.row(j), z.cols);
      multiply_add(transposed(layer.weights(parameters)), below, z);
      if (l == depth()) break;
      const View<Scalar> a = hidden(tape, l, x.cols).a;
      activate(mlp.activation(), z.data, a.data, z.rows * z.cols);
      below = a;
    }
    multiply_add(transposed(linear(parameters)), x, y);
  }

  /// Adds to dx, which has a row for as many of the first inputs as are wanted. After its first `live_rows`, dy is
  /// zero.
  template <class Scalar>
  void backward(const Scalar* parameters, ConstView<Scalar> x, ConstView<Scalar> dy, Index live_rows,
                const Scalar* tape, Scalar* work, Sink<Scalar> sink, View<Scalar> dx) const {
    const Index samples = x.cols;
    const ConstView<Scalar> live = dy.middle_rows(0, live_rows);
    ConstView<Scalar> delta = dy;
    for (Index l = depth(); l >= 0; --l) {
      const Dense& layer = mlp.layers()[l];
      if (sink.data) {
        const View<Scalar> by_sample{work + 2 * block(samples), samples, delta.rows};
        transpose(delta, by_sample);
        if (l == depth()) sink.add_product_of_columns(offset, x, by_sample);
        sink.add_product_of_columns(layer.offset, l > 0 ? hidden(tape, l - 1, samples).a : x, by_sample);
        sink.add_rows(layer.offset + layer.inputs * layer.outputs, by_sample);
      }
      if (l == 0) break;
      const View<Scalar> below{work + l % 2 * block(samples), layer.inputs, samples};
      const Mlp::Hidden<const Scalar> values = hidden(tape, l - 1, samples);
      multiply(layer.weights(parameters), l == depth() ? live : delta, below);
      scale_by_slope(mlp.activation(), values.z.data, values.a.data, below.data, below.rows * samples);
      delta = below;
    }
    if (dx.data == nullptr) return;
    multiply_add(mlp.layers()[0].weights(parameters), delta, dx);
    multiply_add(linear(parameters), live, dx);
  }

 private:
  Index depth() const { return std::ssize(mlp.layers()) - 1; }
  Index block(Index samples) const { return Arena<float>::rounded(samples * std::max(mlp.widest(), outputs)); }

  template <class T>
  Mlp::Hidden<T> hidden(T* tape, Index layer, Index samples) const {
    const Mlp::Hidden<T> rows = mlp.hidden_of(tape, layer, 0, samples);
    return {{rows.z.data, rows.z.cols, samples}, {rows.a.data, rows.a.cols, samples}};
  }
};

}  // namespace oplearn
