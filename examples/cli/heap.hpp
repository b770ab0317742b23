#pragma once

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "oplearn/core/large_matrix.hpp"

namespace oplearn::cli {

/// Fresh memory costs ten times as much in small pages as in huge ones, and is a quarter of a job of a few megabytes.
/// So the start of the heap is put in huge pages, and is not given back between uses.
inline void prepare_heap() {
#ifdef __GLIBC__
  constexpr int most = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, most);
  mallopt(M_TRIM_THRESHOLD, 2 * most);
  void* const start = std::malloc(most - huge_page_bytes);
  prefer_huge_pages(start, most - huge_page_bytes);
  // What lies before the first huge page stays allocated, and so unused.
  [[maybe_unused]] static void* volatile unused = nullptr;
  unused = std::realloc(start, bytes_to_huge_page(start) + 1);
#endif
}

}  // namespace oplearn::cli
