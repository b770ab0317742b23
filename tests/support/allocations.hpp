// Counts heap allocations at the level of malloc, where both Eigen's and operator new's end up.
// It defines malloc, so a program may include it in one translation unit only.
#pragma once

#include <cstddef>
#include <cstdlib>

#include "oplearn/core/error.hpp"

namespace oplearn::testing {
inline thread_local long allocation_count = 0;
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define OPLEARN_SANITIZER_HEAP
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define OPLEARN_SANITIZER_HEAP
#endif
#endif

// NOLINTBEGIN(misc-definitions-in-headers)
#ifdef OPLEARN_SANITIZER_HEAP
extern "C" void __sanitizer_malloc_hook(const volatile void*, std::size_t) { ++oplearn::testing::allocation_count; }
#else
extern "C" void* __libc_malloc(std::size_t size);
extern "C" void* malloc(std::size_t size) noexcept {
  ++oplearn::testing::allocation_count;
  return __libc_malloc(size);
}
#endif
// NOLINTEND(misc-definitions-in-headers)

namespace oplearn::testing {

/// Those of the calling thread.
template <class Work>
long allocations_in(const Work& work) {
  const volatile long& count = allocation_count;  // compilers assume that malloc changes no variable
  const long before = count;
  void* volatile probe = std::malloc(1);
  std::free(probe);
  require(count == before + 1, "allocations cannot be counted in this build");
  work();
  return count - before - 1;
}

}  // namespace oplearn::testing
