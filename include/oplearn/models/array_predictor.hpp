#pragma once

#include <memory>
#include <vector>

#include "oplearn/core/make_as.hpp"
#include "oplearn/models/array_designs.hpp"

namespace oplearn {

/// A network set up for one sampling: what its predictors share.
template <class Scalar>
struct ArrayTables {
  std::shared_ptr<const OperatorKind<Scalar>> owner;  ///< of the parameters
  const Scalar* parameters = nullptr;
  std::shared_ptr<const Network<Scalar>> network;
  Vector<Scalar> shared;
  Scaler<Scalar> inputs, outputs;  ///< with a channel for each of the network's inputs and outputs
  /// From the network's outputs to those asked for; without rows if they are the same.
  SparseMap<Scalar> interpolation;
  /// For each coordinate, the outputs' derivative: from the network's outputs, or from a DeepONet's coefficients.
  std::vector<SparseMap<Scalar>> interpolation_slopes;
  std::vector<Matrix<Scalar>> trunk_slopes;
};

template <class Scalar>
class ArrayPredictor final : public OperatorPredictor<Scalar> {
 public:
  ArrayPredictor(std::shared_ptr<const ArrayTables<Scalar>> tables, bool derivatives)
      : tables_(std::move(tables)),
        network_(*tables_->network),
        deeponet_(dynamic_cast<const DeepONet<Scalar>*>(&network_)),
        weights_{tables_->parameters, tables_->shared.data()},
        derivatives_(derivatives),
        interpolates_(tables_->interpolation.rows() > 0),
        x_(network_.sizes().chunk_rows, network_.sizes().inputs),
        y_(interpolates_ || derivatives ? x_.rows() : 0, network_.sizes().outputs),
        coefficient_slopes_(deeponet_ && derivatives ? deeponet_->rank() : 0, x_.cols()),
        scratch_(large_matrix<Scalar>(1, network_.scratch_size(x_.rows()))) {
    // In real time no call may wait for a fresh page. Otherwise the pages of a backward pass stay untouched.
    if (derivatives) fill_values(Scalar{0}, scratch_.data(), scratch_.size());
  }

  std::unique_ptr<OperatorPredictor<Scalar>> clone() const override {
    return make_as<OperatorPredictor<Scalar>, ArrayPredictor>(tables_, derivatives_);
  }

  void predict(View<const Scalar> inputs, View<Scalar> outputs) noexcept override {
    for (Index first = 0; first < inputs.rows; first += x_.rows()) {
      const Index count = std::min(x_.rows(), inputs.rows - first);
      const View<Scalar> y = interpolates_ ? view(y_).middle_rows(0, count) : outputs.middle_rows(first, count);
      run(inputs.middle_rows(first, count), y);
      for (Index i = 0; interpolates_ && i < count; ++i) {
        for (Index v = 0; v < outputs.cols; ++v) outputs(first + i, v) = tables_->interpolation.row_times(v, y.row(i));
      }
    }
  }

  void input_jacobian(const Scalar* input, View<Scalar> jacobian) noexcept override {
    const RowVector<Scalar>& output_scales = tables_->outputs.scale;
    if (deeponet_ && !interpolates_) {
      deeponet_->input_jacobian(weights_, scaled({input, 1, x_.cols()}), scratch_.data(), view(coefficient_slopes_),
                                jacobian);
      for (Index v = 0; v < jacobian.rows; ++v) flat(jacobian.middle_rows(v, 1)) *= output_scales[v];
    } else {
      // Copies of the input go through together, each for the derivative of another output.
      const ConstView<Scalar> x = scaled({input, std::min(x_.rows(), jacobian.rows), x_.cols(), 0});
      const View<Scalar> dy = view(y_).middle_rows(0, x.rows);
      network_.forward(weights_, x, dy, scratch_.data());
      for (Index next = 0; next < jacobian.rows; next += x.rows) {
        const Index first = std::min(next, jacobian.rows - x.rows);
        flat(dy).setZero();
        for (Index i = 0; i < x.rows; ++i) {
          if (interpolates_) tables_->interpolation.add_row(first + i, 1, dy.row(i));
          if (!interpolates_) dy(i, first + i) = 1;
          multiply_values<Scalar>(dy.row(i), output_scales.data(), nullptr, dy.row(i), dy.cols);
        }
        copy_entries({}, jacobian.middle_rows(first, x.rows));
        network_.backward(weights_, x, dy, scratch_.data(), {}, jacobian.middle_rows(first, x.rows));
      }
    }
    for (Index v = 0; v < jacobian.rows; ++v) {
      Scalar* const row = jacobian.row(v);
      combine_values(row, tables_->inputs.scale.data(), row, row, jacobian.cols,
                     [](auto slope, auto scale, auto) { return simd::pdiv(slope, scale); });
    }
  }

  void query_gradient(const Scalar* input, View<Scalar> gradient) noexcept override {
    const View<Scalar> y = view(y_).middle_rows(0, 1);
    if (tables_->trunk_slopes.empty()) {
      run({input, 1, x_.cols()}, y);
      for (Index a = 0; a < gradient.cols; ++a) {
        for (Index v = 0; v < gradient.rows; ++v)
          gradient(v, a) = tables_->interpolation_slopes[a].row_times(v, y.data);
      }
      return;
    }
    const View<Scalar> coefficients =
        deeponet_->coefficients(weights_.parameters, scaled({input, 1, x_.cols()}), scratch_.data());
    for (Index a = 0; a < gradient.cols; ++a) {
      multiply(coefficients, view(tables_->trunk_slopes[a]), y);
      for (Index v = 0; v < gradient.rows; ++v) gradient(v, a) = y(0, v) * tables_->outputs.scale[v];
    }
  }

 private:
  View<Scalar> scaled(ConstView<Scalar> inputs) {
    for (Index i = 0; i < inputs.rows; ++i) tables_->inputs.apply(inputs.row(i), view(x_).row(i), inputs.cols);
    return view(x_).middle_rows(0, inputs.rows);
  }

  /// In physical units, at the network's own queries.
  void run(ConstView<Scalar> inputs, View<Scalar> y) {
    network_.forward(weights_, scaled(inputs), y, scratch_.data());
    for (Index i = 0; i < y.rows; ++i) tables_->outputs.undo(y.row(i), y.row(i), y.cols);
  }

  std::shared_ptr<const ArrayTables<Scalar>> tables_;
  const Network<Scalar>& network_;
  const DeepONet<Scalar>* deeponet_;  ///< the network, if it is one
  Weights<Scalar> weights_;
  bool derivatives_;
  bool interpolates_;
  Matrix<Scalar> x_, y_, coefficient_slopes_, scratch_;
};

}  // namespace oplearn
