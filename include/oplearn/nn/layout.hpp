// Where things lie in flat buffers: parameters, their derivatives, and scratch.
#pragma once

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"
#include "oplearn/math/short_rows.hpp"

namespace oplearn {

inline constexpr Index parameter_limit = Index{1} << 28;

/// Hands out places in a network's one parameter vector.
class ParameterLayout {
 public:
  /// The offset of `count` new blocks of `size` parameters.
  Index add(Index size, Index count = 1) {
    require(static_cast<double>(size) * static_cast<double>(count) <= static_cast<double>(parameter_limit - size_),
            "the network would have more than the limit of ", parameter_limit, " parameters");
    size_ += size * count;
    return size_ - size * count;
  }
  Index size() const { return size_; }

 private:
  Index size_ = 0;
};

/// Cuts a scratch buffer into pieces that start on cache lines. Without a buffer it only counts, so the code that
/// takes the pieces also gives their total size.
template <class Scalar>
class Arena {
 public:
  explicit Arena(Scalar* buffer = nullptr) : buffer_(buffer) {}

  Scalar* take(Index size) {
    Scalar* piece = buffer_ == nullptr ? nullptr : buffer_ + used_;
    used_ += rounded(size);
    return piece;
  }
  View<Scalar> take(Index rows, Index cols) { return {take(rows * cols), rows, cols}; }
  Index used() const { return used_; }

  static constexpr Index rounded(Index size) { return divide_up(size, 16) * 16; }

 private:
  Scalar* buffer_;
  Index used_ = 0;
};

/// Where a backward pass adds derivatives in the parameters. With a row stride of 0 the samples are summed into a
/// gradient; otherwise each sample has a row of its own, for Levenberg-Marquardt. Without data they are not computed.
template <class Scalar>
struct Sink {
  Scalar* data = nullptr;
  Index row_stride = 0;

  /// For a part whose own offsets start at this one.
  Sink from(Index offset) const { return {data == nullptr ? nullptr : data + offset, row_stride}; }

  /// Adds left' right to the matrix at `offset`. Row i of both factors belongs to sample i.
  void add_product(Index offset, ConstView<Scalar> left, ConstView<Scalar> right) const {
    if (data == nullptr) return;
    const Index together = row_stride == 0 ? left.rows : 1;
    if (together >= 32 && right.cols > 1 && right.cols <= lanes / 2 && left.cols >= lanes) {
      return add_narrow_product(left, right, data + offset);
    }
    for (Index i = 0; i < left.rows; i += together) {
      ConstView<Scalar> a = left.middle_rows(i, together);
      ConstView<Scalar> b = right.middle_rows(i, together);
      if (b.cols == 1) std::swap(a, b);  // a column lies as a row does, and a row fills registers
      multiply_add(transposed(a), b, View<Scalar>{data + offset + i * row_stride, a.cols, b.cols});
    }
  }

  /// The same with left already transposed, so that its column i belongs to sample i.
  void add_product_of_columns(Index offset, ConstView<Scalar> left, ConstView<Scalar> right) const {
    if (data == nullptr) return;
    const Index together = row_stride == 0 ? left.cols : 1;
    for (Index i = 0; i < left.cols; i += together) {
      multiply_add(left.middle_cols(i, together), right.middle_rows(i, together),
                   View<Scalar>{data + offset + i * row_stride, left.rows, right.cols});
    }
  }

  /// Adds each sample's row of `values` to the vector at `offset`.
  void add_rows(Index offset, ConstView<Scalar> values) const {
    if (data == nullptr) return;
    if (row_stride == 0) return sum_rows(values, data + offset, data + offset);
    add_entries(values, View<Scalar>{data + offset, values.rows, values.cols, row_stride});
  }

 private:
  static constexpr Index lanes = simd::widest<Scalar>;

  /// A sum whose rows would leave half of a register empty is formed as its transpose.
  static void add_narrow_product(ConstView<Scalar> left, ConstView<Scalar> right, Scalar* sum) {
    constexpr Index strip = 4 * lanes;
    alignas(64) Scalar buffer[strip * lanes];
    for (Index first = 0; first < left.cols; first += strip) {
      const View<Scalar> part{sum + first * right.cols, std::min(strip, left.cols - first), right.cols};
      const View<Scalar> flipped{buffer, part.cols, part.rows};
      transpose(part, flipped);
      multiply_add(transposed(right), left.middle_cols(first, part.rows), flipped);
      transpose(flipped, part);
    }
  }
};

}  // namespace oplearn
