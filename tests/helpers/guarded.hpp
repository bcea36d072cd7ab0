#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <memory>
#include <new>

namespace mlpfleet::testing {

enum class Guard : bool { before, after };

/// Memory that begins or ends at a page which faults on any access. Ending there also leaves it at
/// whatever alignment its size gives.
inline std::shared_ptr<void> allocate_guarded(std::size_t bytes, Guard guard) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t usable = (bytes + page - 1) / page * page;
  const std::size_t total = usable + 2 * page;
  void* const mapping = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  char* const start = static_cast<char*>(mapping) + page;
  if (mprotect(start, usable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  return {start + (guard == Guard::after ? usable - bytes : 0),
          [=](void*) { munmap(mapping, total); }};
}

}  // namespace mlpfleet::testing
