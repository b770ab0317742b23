#pragma once

#include <algorithm>
#include <limits>
#include <type_traits>

#include "oplearn/core/parallel.hpp"
#include "oplearn/math/short_rows.hpp"

namespace oplearn {

/// As parallel_for, but on this thread alone if there are too few multiplications to pay for moving their data.
template <class Body>
void share_if_large(Index multiplications, Index count, const Body& body) {
  parallel_blocks(count, multiplications < (1 << 20) ? std::max<Index>(count, 1) : 1, [&](Index first, Index some) {
    for (Index i = first; i < first + some; ++i) body(i);
  });
}

/// add(first, count, sum) adds the terms of some rows to `sum`. Where the rows are many and the sum is small, threads
/// share the rows and not the sum, so that each row comes from memory to one core.
template <class Scalar, class Add>
void sum_over_rows(Index rows, View<Scalar> sum, const Add& add) {
  const Index size = sum.rows * sum.cols, pieces = std::min<Index>(8, rows / 1024);
  if (pieces < 2 || size > (1 << 16) || size * rows < (1 << 20)) return add(0, rows, sum);
  Matrix<Scalar> parts(pieces * sum.rows, sum.cols);
  const auto part = [&](Index i) { return view(parts).middle_rows(i * sum.rows, sum.rows); };
  parallel_for(pieces, [&](Index i) {
    copy_entries({}, part(i));
    add(i * rows / pieces, (i + 1) * rows / pieces - i * rows / pieces, part(i));
  });
  for (Index i = 0; i < pieces; ++i) add_entries(part(i), sum);
}

/// Columns that the dense kernel takes together.
template <class Scalar>
inline constexpr Index strip_width = Index{simd::widest<Scalar>} * (simd::registers / 8);

/// c += a b on this thread, for a c of many rows. Each strip of b is first copied to aligned memory without gaps, as
/// the rows of a large matrix would cross cache lines and evict each other. The copy also converts it.
template <class Scalar, class From>
void add_packed_product(LeftFactor<Scalar> a, View<const From> b, View<Scalar> c) {
  constexpr Index width = strip_width<Scalar>, depth = 128;  // a strip stays in the first cache
  alignas(64) Scalar packed[depth * width];
  for (Index k = 0; k < b.rows; k += depth, a.data += depth * a.column_stride) {
    for (Index j = 0; j < c.cols; j += width) {
      const View<Scalar> strip{packed, std::min(depth, b.rows - k), std::min(width, c.cols - j), width};
      for (Index i = 0; i < strip.rows; ++i) {
        if constexpr (std::is_same_v<Scalar, From>) {
          copy_values(&b(k + i, j), strip.row(i), strip.cols);
        } else {
          std::copy_n(&b(k + i, j), strip.cols, strip.row(i));
        }
      }
      multiply_add(a, strip, c.middle_cols(j, strip.cols));
    }
  }
}

/// The upper triangle of `gram` += rows' rows. Entries just below it change too. With `filled`, row i must be zero
/// from column filled + i on.
template <class Scalar>
void add_gram(ConstView<Scalar> rows, Matrix<Scalar>& gram, Index filled = std::numeric_limits<int>::max()) {
  constexpr Index width = strip_width<Scalar>;
  constexpr Index slice = 256;  // rows, which stay in cache while every strip reads them
  sum_over_rows(rows.rows, view(gram), [&](Index start, Index count, View<Scalar> sum) {
    for (Index k = 0; k < count; k += slice) {
      const ConstView<Scalar> part = rows.middle_rows(start + k, std::min(slice, count - k));
      const Index size = std::min(sum.cols, filled + start + k + part.rows - 1);
      share_if_large(part.rows * size * size / 2, divide_up(size, width), [&](Index strip) {
        // The tallest first, to end together.
        const Index end = size - strip * width, first = std::max<Index>(0, end - width);
        const Index zeros = std::max<Index>(0, first + 1 - filled - start - k);
        const ConstView<Scalar> some = part.middle_rows(zeros, part.rows - zeros);
        add_packed_product<Scalar>(transposed(some), some.middle_cols(first, end - first),
                                   sum.middle_rows(0, end).middle_cols(first, end - first));
      });
    }
  });
}

}  // namespace oplearn
