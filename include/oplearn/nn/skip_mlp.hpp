#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "oplearn/nn/mlp.hpp"

namespace oplearn {

/// A linear map plus an MLP of the same input, so that the MLP is left with only what is not linear.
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

  Index tape_size(Index rows) const { return mlp.tape_size(rows); }
  Index work_size(Index rows) const { return std::max(mlp.work_size(rows), inputs * outputs); }

  template <class Scalar>
  void forward(const Scalar* parameters, ConstView<Scalar> x, View<Scalar> y, Scalar* tape) const {
    mlp.forward(parameters, x, y, tape);
    multiply_add(x, linear(parameters), y);
  }

  /// Adds to dx if it has data.
  template <class Scalar>
  void backward(const Scalar* parameters, ConstView<Scalar> x, ConstView<Scalar> dy, const Scalar* tape, Scalar* work,
                Sink<Scalar> sink, View<Scalar> dx) const {
    mlp.backward(parameters, x, dy, tape, work, sink, dx);
    sink.add_product(offset, x, dy);
    if (dx.data == nullptr) return;
    const View<Scalar> flipped{work, outputs, inputs};
    transpose(linear(parameters), flipped);
    multiply_add(dy, flipped, dx);
  }
};

}  // namespace oplearn
