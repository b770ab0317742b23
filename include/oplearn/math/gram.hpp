// Normal equations on the dense kernel. Symmetric matrices live in their upper triangle.
#pragma once

#include <algorithm>
#include <cmath>

#include "oplearn/core/parallel.hpp"
#include "oplearn/math/product.hpp"

namespace oplearn {

namespace detail {

/// The upper triangle of `sum` += left' right, where that is symmetric. Entries just below it change too.
template <class Scalar>
void add_symmetric_product(ConstView<Scalar> left, ConstView<Scalar> right, View<Scalar> sum) {
  constexpr Index panel = 96;
  constexpr Index slice = 512;  // rows, which stay in cache while every panel reads them
  for (Index k = 0; k < left.rows; k += slice) {
    const Index depth = std::min(slice, left.rows - k);
    parallel_blocks(sum.cols, panel, [&](Index first, Index count) {
      const Index above = first + count;
      multiply_add(transposed(left.middle_rows(k, depth)), right.middle_rows(k, depth).middle_cols(first, count),
                   sum.middle_rows(0, above).middle_cols(first, count));
    });
  }
}

}  // namespace detail

/// The upper triangle of `gram` += rows' rows.
template <class Scalar>
void add_gram(ConstView<Scalar> rows, Matrix<Scalar>& gram) {
  detail::add_symmetric_product<Scalar>(rows, rows, view(gram));
}

/// The factor R'R of a symmetric matrix plus a multiple of the identity.
template <class Scalar>
class Cholesky {
 public:
  Cholesky(ConstView<Scalar> upper, double shift) : factor_(upper.matrix()) {
    factor_.diagonal().array() += static_cast<Scalar>(shift);
    const Index size = factor_.rows();
    constexpr Index block = 48;
    Matrix<Scalar> negated;
    for (Index first = 0; first < size; first += block) {
      const Index end = std::min(size, first + block);
      for (Index i = first; i < end; ++i) {
        auto row = factor_.row(i).tail(size - i);
        negated = -factor_.col(i).segment(first, i - first).transpose();
        const View<Scalar> right = view(factor_).middle_cols(i, size - i);
        multiply_add(view(negated), right.middle_rows(first, i - first), right.middle_rows(i, 1));
        if (!(row(0) > 0)) return;
        row *= 1 / std::sqrt(row(0));
      }
      if (end == size) break;
      const View<Scalar> rest = view(factor_).middle_cols(end, size - end);
      negated = -rest.middle_rows(first, block).matrix();
      detail::add_symmetric_product<Scalar>(view(negated), rest.middle_rows(first, block),
                                            rest.middle_rows(end, size - end));
    }
    positive_ = true;
  }

  /// False if the matrix is not positive definite to working precision. Nothing can be solved then.
  bool positive() const { return positive_; }

  /// A shorter b is solved with the matrix's leading block of that size.
  Vector<Scalar> solve(Vector<Scalar> b) const {
    const Index size = b.size();
    for (Index i = 0; i < size; ++i) {
      b(i) /= factor_(i, i);
      b.tail(size - i - 1) -= b(i) * factor_.row(i).segment(i + 1, size - i - 1).transpose();
    }
    for (Index i = size - 1; i >= 0; --i) {
      b(i) = (b(i) - factor_.row(i).segment(i + 1, size - i - 1).dot(b.tail(size - i - 1))) / factor_(i, i);
    }
    return b;
  }

 private:
  Matrix<Scalar> factor_;
  bool positive_ = false;
};

}  // namespace oplearn
