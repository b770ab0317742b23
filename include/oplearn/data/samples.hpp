#pragma once

#include <algorithm>
#include <span>

#include "oplearn/math/product.hpp"

namespace oplearn {

/// Pairs of a scaled input row and a scaled target row. They are made when asked for, so overlapping windows and
/// scaled copies of large arrays take no memory.
template <class Scalar>
class Samples {
 public:
  virtual ~Samples() = default;
  virtual Index count() const = 0;
  /// Writes one sample. Several threads call this at once.
  virtual void fetch(Index sample, Scalar* input, Scalar* target) const = 0;

  /// What the error in each value of a target is multiplied by. Empty means 1.
  RowVector<Scalar> error_weights;

  void gather(std::span<const Index> samples, View<Scalar> inputs, View<Scalar> targets) const {
    for (Index i = 0; i < std::ssize(samples); ++i) fetch(samples[i], inputs.row(i), targets.row(i));
  }
};

/// Samples that are the rows of two matrices.
template <class Scalar>
class RowSamples final : public Samples<Scalar> {
 public:
  RowSamples(Matrix<Scalar> input_rows, Matrix<Scalar> target_rows)
      : inputs(std::move(input_rows)), targets(std::move(target_rows)) {}

  Index count() const override { return inputs.rows(); }
  void fetch(Index sample, Scalar* input, Scalar* target) const override {
    std::copy_n(view(inputs).row(sample), inputs.cols(), input);
    std::copy_n(view(targets).row(sample), targets.cols(), target);
  }

  Matrix<Scalar> inputs;
  Matrix<Scalar> targets;
};

}  // namespace oplearn
