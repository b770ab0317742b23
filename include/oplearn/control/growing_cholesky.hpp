#pragma once

#include <cmath>

#include "oplearn/math/short_rows.hpp"

namespace oplearn {

/// The factor U' U of a positive definite matrix that gains and loses rows and columns, within a fixed capacity.
class GrowingCholesky {
 public:
  explicit GrowingCholesky(Index capacity) : upper_(capacity, capacity), reciprocals_(capacity) {}

  Index size() const { return size_; }
  void clear() { size_ = 0; }

  /// x = inverse(U') x.
  void solve_lower(double* x) const {
    for (Index i = 0; i < size_; ++i) {
      x[i] *= reciprocals_(i);
      const double* row = view(upper_).row(i);
      // Scalar, because each step reads what the last one wrote, a value further on: registers would stall.
      for (Index j = i + 1; j < size_; ++j) x[j] -= x[i] * row[j];
    }
  }
  /// x = inverse(U) x.
  void solve_upper(double* x) const {
    for (Index i = size_ - 1; i >= 0; --i) {
      const double solved = x[i] *= reciprocals_(i);
      for (Index j = i - 1; j >= 0; --j) x[j] -= solved * upper_(j, i);
    }
  }

  /// `solved` is the new column after solve_lower(), and `pivot` its diagonal entry less |solved|^2.
  void append(const double* solved, double pivot) {
    for (Index i = 0; i < size_; ++i) upper_(i, size_) = solved[i];
    reciprocals_(size_) = 1 / (upper_(size_, size_) = std::sqrt(pivot));
    ++size_;
  }

  /// The later columns move up, and rotations make the factor triangular again.
  void remove(Index column) {
    --size_;
    for (Index i = 0; i <= size_; ++i) {
      for (Index j = std::max(column, i - 1); j < size_; ++j) upper_(i, j) = upper_(i, j + 1);
    }
    for (Index i = column; i < size_; ++i) {
      reciprocals_(i) = 1 / std::sqrt(upper_(i, i) * upper_(i, i) + upper_(i + 1, i) * upper_(i + 1, i));
      const double cosine = upper_(i, i) * reciprocals_(i);
      const double sine = upper_(i + 1, i) * reciprocals_(i);
      for (Index j = i; j < size_; ++j) {
        const double above = upper_(i, j);
        upper_(i, j) = cosine * above + sine * upper_(i + 1, j);
        upper_(i + 1, j) = cosine * upper_(i + 1, j) - sine * above;
      }
    }
  }

 private:
  Matrix<double> upper_;
  Vector<double> reciprocals_;  ///< of the diagonal
  Index size_ = 0;
};

}  // namespace oplearn
