#pragma once

#include <vector>

#include "oplearn/math/short_rows.hpp"
#include "oplearn/nn/mlp.hpp"

namespace oplearn {

/// An Mlp with fixed parameters at one point: its value, and its first and second derivatives in the inputs.
/// Each of the three builds on the one before. Only the constructor allocates.
template <class Scalar>
class MlpJet {
 public:
  MlpJet() = default;
  MlpJet(MlpJet&&) noexcept = default;
  MlpJet& operator=(MlpJet&&) noexcept = default;

  /// The parameters must outlive it.
  MlpJet(const Mlp& mlp, const Scalar* parameters)
      : parameters_(parameters),
        activation_(mlp.activation()),
        copies_(mlp.copies()),
        input_step_(mlp.input_step()),
        inputs_(mlp.layers()[0].inputs) {
    Index widest = 0;
    for (const Dense& dense : mlp.layers()) {
      // Whole registers, so that the activation has no tail.
      const RowVector<Scalar> row = RowVector<Scalar>::Zero(Arena<Scalar>::rounded(copies_ * dense.outputs));
      layers_.push_back({dense, row, row, row, row, Matrix<Scalar>::Zero(inputs_, row.size())});
      widest = std::max(widest, row.size());
    }
    work_ = Matrix<Scalar>::Zero(inputs_, widest);
    flipped_ = Matrix<Scalar>::Zero(widest / copies_, inputs_);
    Layer& first = layers_[0];
    for (Index copy = 0; copy < copies_; ++copy) {
      of_copy(first, view(first.tangents), copy).matrix() = first.dense.copy(copy).weights(parameters_).matrix();
    }
  }

  /// The outputs of all copies, side by side. They last until the next call.
  const Scalar* forward(const Scalar* x) {
    View<const Scalar> in{x, copies_, inputs_, input_step_};
    for (Layer& layer : layers_) {
      const Dense& dense = layer.dense;
      multiply_stacked(in, dense.weights(parameters_), dense.size(),
                       {dense.bias(parameters_), copies_, dense.outputs, dense.size()},
                       View<Scalar>{layer.z.data(), copies_, dense.outputs});
      if (&layer == &layers_.back()) break;
      activate(activation_, layer.z.data(), layer.a.data(), layer.z.size());
      in = {layer.a.data(), copies_, dense.outputs};
    }
    return outputs();
  }
  const Scalar* outputs() const { return layers_.back().z.data(); }

  /// Entry (i, k) is the derivative of output k in input i of the copy that it belongs to.
  View<const Scalar> differentiate() {
    for (std::size_t l = 1; l < layers_.size(); ++l) {
      Layer& below = layers_[l - 1];
      below.slope.setOnes();
      scale_by_slope(activation_, below.z.data(), below.a.data(), below.slope.data(), below.slope.size());
      scale_columns(view(below.tangents), below.slope.data(), view(work_));
      Layer& layer = layers_[l];
      for (Index copy = 0; copy < copies_; ++copy) {
        multiply(of_copy(below, view(work_), copy), layer.dense.copy(copy).weights(parameters_),
                 of_copy(layer, view(layer.tangents), copy));
      }
    }
    return tangents();
  }
  View<const Scalar> tangents() const {
    return view(layers_.back().tangents).middle_cols(0, copies_ * layers_.back().dense.outputs);
  }

  /// Adds the Hessian of each copy's weighted outputs to a square, which lies copy * `step` values after `first`.
  /// Only activations bend, so it is the sum over hidden units of (d sum / d unit) (curvature) tangent tangent'.
  void add_hessian(const Scalar* weights, View<Scalar> first, Index step) {
    std::copy_n(weights, tangents().cols, layers_.back().adjoint.data());
    for (std::size_t l = layers_.size() - 1; l > 0; --l) {
      const Layer& above = layers_[l];
      Layer& layer = layers_[l - 1];
      const Index width = layer.dense.outputs;
      for (Index copy = 0; copy < copies_; ++copy) {
        multiply(above.dense.copy(copy).weights(parameters_),
                 {above.adjoint.data() + copy * above.dense.outputs, above.dense.outputs, 1},
                 View<Scalar>{layer.adjoint.data() + copy * width, width, 1});
      }
      scale_columns(view(layer.tangents), layer.adjoint.data(), view(work_));
      for (Index i = 0; i < inputs_; ++i) {
        scale_by_curvature(activation_, layer.z.data(), layer.a.data(), view(work_).row(i), layer.z.size());
      }
      const View<Scalar> flipped = view(flipped_).middle_rows(0, width);
      for (Index copy = 0; copy < copies_; ++copy) {
        transpose(of_copy(layer, view(layer.tangents), copy), flipped);
        multiply_add(of_copy(layer, view(work_), copy), flipped,
                     View<Scalar>{first.data + copy * step, inputs_, inputs_, first.stride});
      }
      layer.adjoint.array() *= layer.slope.array();
    }
  }

 private:
  /// The copies lie side by side in each row.
  struct Layer {
    Dense dense;
    RowVector<Scalar> z, a, slope, adjoint;
    Matrix<Scalar> tangents;  ///< of z, a row for each input
  };

  static View<Scalar> of_copy(const Layer& layer, View<Scalar> values, Index copy) {
    return values.middle_cols(copy * layer.dense.outputs, layer.dense.outputs);
  }

  const Scalar* parameters_ = nullptr;
  Activation activation_ = Activation::tanh;
  Index copies_ = 0;
  Index input_step_ = 0;
  Index inputs_ = 0;
  std::vector<Layer> layers_;
  Matrix<Scalar> work_;
  Matrix<Scalar> flipped_;
};

}  // namespace oplearn
