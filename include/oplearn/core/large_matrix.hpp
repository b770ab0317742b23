#pragma once

#include <cstdint>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "oplearn/core/types.hpp"

namespace oplearn {

/// Uninitialised. Filling a large matrix takes less time than the faults on its 4 KB pages, so on Linux this asks
/// for huge pages.
template <class Scalar>
Matrix<Scalar> large_matrix(Index rows, Index columns) {
  Matrix<Scalar> matrix(rows, columns);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{2} << 20;
  const std::size_t bytes = matrix.size() * sizeof(Scalar);
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(matrix.data()) % page;
  if (bytes >= 4 * page) {
    madvise(reinterpret_cast<char*>(matrix.data()) + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
  }
#endif
  return matrix;
}

}  // namespace oplearn
