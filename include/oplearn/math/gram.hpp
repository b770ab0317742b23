#pragma once

#include <algorithm>

#include "oplearn/core/parallel.hpp"
#include "oplearn/math/product.hpp"

namespace oplearn {

/// The upper triangle of `gram` += rows' rows. Entries just below it change too.
template <class Scalar>
void add_gram(ConstView<Scalar> rows, Matrix<Scalar>& gram) {
  constexpr Index panel = 96;
  constexpr Index slice = 512;  // rows, which stay in cache while every panel reads them
  for (Index k = 0; k < rows.rows; k += slice) {
    const ConstView<Scalar> part = rows.middle_rows(k, std::min(slice, rows.rows - k));
    parallel_blocks(gram.cols(), panel, [&](Index first, Index count) {
      multiply_add(transposed(part), part.middle_cols(first, count),
                   view(gram).middle_rows(0, first + count).middle_cols(first, count));
    });
  }
}

}  // namespace oplearn
