#pragma once
#include <cstddef>
#include <cstdlib>
#include <new>
#include <utility>
#include <vector>

namespace peri {

/// Memory aligned to a cache line, to be released with std::free. Large blocks get huge pages:
/// faulting in a 4K frame page by page takes longer than most of what is then done with it.
void* allocate_aligned(std::size_t bytes);

template <class T>
struct BufferAllocator {
  using value_type = T;
  BufferAllocator() = default;
  template <class U>
  explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) { std::free(memory); }
  template <class U>
  void construct(U* place) {
    ::new (place) U;
  }
  bool operator==(const BufferAllocator&) const = default;
};

/// A vector for pixel-sized data. New elements are uninitialised unless a value is given.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

}  // namespace peri
