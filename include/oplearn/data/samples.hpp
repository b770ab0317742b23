#pragma once

#include <algorithm>

#include "oplearn/math/product.hpp"

namespace oplearn {

/// Pairs of a scaled input row and a scaled target row. They are made when asked for, so overlapping windows and
/// scaled copies of large arrays take no memory.
template <class Scalar>
class Samples {
 public:
  virtual ~Samples() = default;
  virtual Index count() const = 0;
  /// Several threads call these at once.
  virtual void write_input(Index sample, Scalar* input) const = 0;
  virtual void write_target(Index sample, Scalar* target) const = 0;

  /// What the error in each value of a target is multiplied by. Empty means 1.
  RowVector<Scalar> error_weights;

  /// Row i is written for samples[i].
  void write_inputs(const Index* samples, View<Scalar> inputs) const {
    for (Index i = 0; i < inputs.rows; ++i) write_input(samples[i], inputs.row(i));
  }
  void write_targets(const Index* samples, View<Scalar> targets) const {
    for (Index i = 0; i < targets.rows; ++i) write_target(samples[i], targets.row(i));
  }
};

/// Samples that are the rows of two matrices.
template <class Scalar>
class RowSamples final : public Samples<Scalar> {
 public:
  RowSamples(Matrix<Scalar> input_rows, Matrix<Scalar> target_rows)
      : inputs(std::move(input_rows)), targets(std::move(target_rows)) {}

  Index count() const override { return inputs.rows(); }
  void write_input(Index sample, Scalar* input) const override {
    std::copy_n(view(inputs).row(sample), inputs.cols(), input);
  }
  void write_target(Index sample, Scalar* target) const override {
    std::copy_n(view(targets).row(sample), targets.cols(), target);
  }

  Matrix<Scalar> inputs;
  Matrix<Scalar> targets;
};

}  // namespace oplearn
