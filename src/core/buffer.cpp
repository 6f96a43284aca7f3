#include "peri/core/buffer.hpp"

#include <sys/mman.h>

namespace peri {

void* allocate_aligned(std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  const bool huge = bytes >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : 64, bytes) != 0) throw std::bad_alloc();
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

}  // namespace peri
