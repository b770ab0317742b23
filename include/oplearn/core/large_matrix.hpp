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

/// parallel_blocks() for filling fresh memory with items of `bytes` each. Blocks span many huge pages, as two threads
/// that reach the same one both clear it. The cut must not change the result.
template <class Body>
void fill_in_blocks(Index count, Index bytes, const Body& body) {
  const Index least = 1 + (1 << 20) / std::max<Index>(bytes, 1);
  parallel_blocks(count, std::clamp(divide_up(count, ThreadScope::available()), least, 16 * least), body);
}

/// The same, as body(i) for each row of `width` doubles.
template <class Body>
void fill_rows(Index rows, Index width, const Body& body) {
  fill_in_blocks(rows, width * Index{sizeof(double)}, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) body(i);
  });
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
  fill_in_blocks(zeros.size(), sizeof(double),
                 [&](Index first, Index count) { std::fill_n(zeros.data() + first, count, 0.0); });
  return zeros;
}

}  // namespace oplearn
