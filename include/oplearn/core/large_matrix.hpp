#pragma once

#include <algorithm>
#include <cstdint>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "oplearn/core/parallel.hpp"

namespace oplearn {

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

inline std::size_t bytes_to_huge_page(const void* data) {
  return -reinterpret_cast<std::uintptr_t>(data) % huge_page_bytes;
}

/// Filling a large array takes less time than the faults on its 4 KB pages, so on Linux this asks for huge pages.
inline void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  const std::size_t skipped = bytes_to_huge_page(data);
  if (bytes < skipped + huge_page_bytes) return;
  madvise(static_cast<char*>(data) + skipped, (bytes - skipped) / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
#endif
}

/// Uninitialised.
template <class Scalar>
Matrix<Scalar> large_matrix(Index rows, Index columns) {
  Matrix<Scalar> matrix(rows, columns);
  prefer_huge_pages(matrix.data(), matrix.size() * sizeof(Scalar));
  return matrix;
}

inline Matrix<double> large_zeros(Index rows, Index columns) {
  Matrix<double> zeros = large_matrix<double>(rows, columns);
  parallel_blocks(zeros.size(), 1 << 18,
                  [&](Index first, Index count) { std::fill_n(zeros.data() + first, count, 0.0); });
  return zeros;
}

}  // namespace oplearn
