#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <type_traits>
#include <vector>

#include <sys/mman.h>

namespace mlpfleet::support {

/// Hands out zeroed arrays that start on a cache line and live as long as it does.
class Arena {
 public:
  template <class T>
  T* make(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    constexpr std::size_t kLine = 64;
    constexpr std::size_t kHugePage = 2 << 20;
    const std::size_t bytes = std::max<std::size_t>(count * sizeof(T), 1);
    const std::size_t alignment = bytes >= kHugePage ? kHugePage : kLine;
    void* memory = nullptr;
    if (posix_memalign(&memory, alignment, bytes) != 0) throw std::bad_alloc();
    blocks_.push_back(Block(memory));
#if defined(MADV_HUGEPAGE)
    // A wide layer's column touches a page per row. This is advice, and may fail harmlessly.
    if (alignment == kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    std::uninitialized_value_construct_n(static_cast<T*>(memory), count);
    return static_cast<T*>(memory);
  }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  using Block = std::unique_ptr<void, Free>;
  std::vector<Block> blocks_;
};

}  // namespace mlpfleet::support
