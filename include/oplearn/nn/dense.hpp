#pragma once

#include <cmath>

#include "oplearn/core/random.hpp"
#include "oplearn/math/product.hpp"
#include "oplearn/nn/layout.hpp"

namespace oplearn {

/// y = x W + b, where rows are samples. At `offset` lie W (inputs x outputs) and then b.
struct Dense {
  Index inputs = 0;
  Index outputs = 0;
  Index offset = 0;

  Dense() = default;
  /// Reserves `copies` layers of this shape, one after another.
  Dense(ParameterLayout& layout, Index input_count, Index output_count, Index copies = 1)
      : inputs(input_count), outputs(output_count) {
    require_range("a layer's input size", inputs, 0, parameter_limit);
    require_range("a layer's width", outputs, 1, parameter_limit);
    offset = layout.add(size(), copies);
  }

  Index size() const { return (inputs + 1) * outputs; }
  Dense copy(Index index) const {
    Dense layer = *this;
    layer.offset += index * size();
    return layer;
  }
  template <class T>
  View<T> weights(T* parameters) const {
    return {parameters + offset, inputs, outputs};
  }
  template <class T>
  T* bias(T* parameters) const {
    return parameters + offset + inputs * outputs;
  }

  /// Glorot's uniform weights times `gain`, and no bias.
  template <class Scalar>
  void initialise(Scalar* parameters, Random& random, double gain = 1) const {
    const double bound = gain * std::sqrt(6.0 / static_cast<double>(inputs + outputs));
    for (Index i = 0; i < inputs * outputs; ++i) parameters[offset + i] = Scalar(random.uniform(-bound, bound));
    std::fill_n(bias(parameters), outputs, Scalar{0});
  }

  template <class Scalar>
  void forward(const Scalar* parameters, ConstView<Scalar> x, View<Scalar> y) const {
    multiply(x, weights(parameters), y, bias(parameters));
  }

  /// Hands (x, dy) to the sink. If dx has data, dy W' is written or added to it; that takes size() values of `work`.
  template <class Scalar>
  void backward(const Scalar* parameters, ConstView<Scalar> x, ConstView<Scalar> dy, Sink<Scalar> sink, View<Scalar> dx,
                bool add_to_dx, Scalar* work) const {
    sink.add_product(offset, x, dy);
    sink.add_rows(offset + inputs * outputs, dy);
    if (dx.data == nullptr) return;
    if (!add_to_dx && dx.rows % simd::widest<Scalar> == 0 && 2 * dx.rows * (inputs + outputs) <= inputs * outputs) {
      // A few samples are transposed sooner than the weights.
      const View<Scalar> dy_columns{work, outputs, dx.rows}, dx_columns{dy_columns.row(outputs), inputs, dx.rows};
      transpose(dy, dy_columns);
      multiply(weights(parameters), dy_columns, dx_columns);
      return transpose(dx_columns, dx);
    }
    const View<Scalar> flipped{work, outputs, inputs};
    transpose(weights(parameters), flipped);
    add_to_dx ? multiply_add(dy, flipped, dx) : multiply(dy, flipped, dx);
  }
};

}  // namespace oplearn
