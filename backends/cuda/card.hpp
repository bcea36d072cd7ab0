#pragma once

// The CUDA runtime, with every status checked. A failure is a `std::runtime_error` that names the
// device and the cause.

#include <cuda_runtime.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/cuda/entry.hpp"

namespace mlpfleet::backends::gpu {

/// Throws in a process that was forked from one that had called this.
void require_first_process();

/// Throws, with the reason, if there is no driver or no card.
int card_count();

/// Makes a card this thread's current one, and gives the caller's back at the end.
class CurrentCard {
 public:
  explicit CurrentCard(int index) noexcept;
  ~CurrentCard();
  CurrentCard(const CurrentCard&) = delete;
  CurrentCard& operator=(const CurrentCard&) = delete;

 private:
  int previous_ = -1;
};

class Card;

/// Work in order on one card, which must be the current one. Only a card's own `transfers` may be
/// used by several threads.
class Stream {
 public:
  /// A new one, which waits for its work before it goes.
  explicit Stream(const Card& card);
  /// The caller's own.
  Stream(const Card& card, cudaStream_t borrowed) : card_(card), handle_(borrowed) {}
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  [[nodiscard]] const Card& card() const { return card_; }
  [[nodiscard]] cudaStream_t handle() const { return handle_; }

  template <class Arguments>
  void launch(const Arguments& arguments, dim3 grid, int shared_bytes = Arguments::kSharedBytes,
              int threads = Arguments::kThreads) const;

  /// CUDA may read `from` at any time until the stream is waited for, even from pageable memory. It
  /// must live, unchanged, until then.
  template <class T>
  void start_upload(T* to, const T* from, std::size_t count = 1) const {
    transfer(to, from, count * sizeof(T), cudaMemcpyHostToDevice);
  }
  /// Waits for the stream.
  template <class T>
  void upload(T* to, const T* from, std::size_t count = 1) const {
    start_upload(to, from, count);
    wait();
  }
  /// Waits for the stream.
  template <class T>
  void download(T* to, const T* from, std::size_t count = 1) const {
    transfer(to, from, count * sizeof(T), cudaMemcpyDeviceToHost);
    wait();
  }
  template <class T>
  [[nodiscard]] std::vector<T> downloaded(const T* from, std::size_t count) const {
    std::vector<T> values(count);
    download(values.data(), from, count);
    return values;
  }
  void copy(float* to, const float* from, std::size_t count) const {
    transfer(to, from, count * sizeof(float), cudaMemcpyDeviceToDevice);
  }
  void clear(float* values, std::size_t count) const;

  void wait() const;
  /// Like `wait`, but it leaves the core to other threads, and wakes a little later.
  void sleep() const;

  using Event = std::shared_ptr<CUevent_st>;
  /// Work put here from now on waits for all that is on `other`. `marker` is overwritten.
  void follow(const Stream& other, const Event& marker) const;

  using Graph = std::shared_ptr<CUgraphExec_st>;
  /// Records what `enqueue` puts on this stream, without running it. Null if another thread
  /// spoilt that, as synchronising the whole card does.
  [[nodiscard]] Graph capture(const std::function<void()>& enqueue) const;
  void replay(const Graph& graph) const;

 private:
  void transfer(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) const;

  const Card& card_;
  cudaStream_t handle_ = nullptr;
  bool owned_ = false;
};

class Card {
 public:
  explicit Card(int index);

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] const cudaDeviceProp& properties() const { return properties_; }
  /// As in "CUDA device 0 (NVIDIA T4)".
  [[nodiscard]] const std::string& title() const { return title_; }

  [[noreturn]] void fail(const std::string& cause) const;
  /// `action` completes "could not ...".
  void check(cudaError_t status, const char* action) const;

  /// Whose memory a buffer is in. Another card's throws `InvalidInput`.
  [[nodiscard]] cudaMemoryType memory_of(const void* buffer) const;
  [[nodiscard]] Stream::Event make_event(unsigned flags = 0) const;

  /// For allocations and copies from any thread, while kernels run on other streams.
  [[nodiscard]] const Stream& transfers() const { return *transfers_; }
  /// Gives the driver back what earlier work has freed, and returns all that is free then.
  std::size_t release_memory() const;

 private:
  friend class DeviceArena;

  int index_;
  cudaDeviceProp properties_{};
  std::string title_;
  std::shared_ptr<CUmemPoolHandle_st> pool_;
  std::unique_ptr<Stream> transfers_;
};

/// Hands out device arrays that live as long as it does. They are ready for any stream once the
/// card's `transfers` have been waited for, and all work on them must have ended before it goes.
class DeviceArena {
 public:
  /// Without a card it only counts bytes.
  explicit DeviceArena(const Card* card = nullptr) : card_(card) {}
  ~DeviceArena();
  DeviceArena(const DeviceArena&) = delete;
  DeviceArena& operator=(const DeviceArena&) = delete;

  template <class T>
  T* make(std::size_t count) {
    return static_cast<T*>(allocate(count * sizeof(T)));
  }
  float* zeros(std::size_t count) {
    auto* const values = make<float>(count);
    if (values != nullptr) card_->transfers().clear(values, count);
    return values;
  }
  /// Null for no values.
  template <class T>
  T* copy_of(const T* values, std::size_t count) {
    T* const copy = values == nullptr ? nullptr : make<T>(count);
    if (copy != nullptr) card_->transfers().upload(copy, values, count);
    return copy;
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  void* allocate(std::size_t bytes);

  const Card* card_;
  std::vector<void*> arrays_;
  std::size_t bytes_ = 0;
};

template <class Arguments>
void Stream::launch(const Arguments& arguments, dim3 grid, int shared_bytes, int threads) const {
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = dim3(threads);
  config.dynamicSmemBytes = shared_bytes;
  config.stream = handle_;
  card_.check(cudaLaunchKernelEx(&config, kernels::gpu::kernel_for<Arguments>(), arguments),
              "launch a kernel");
}

/// The blocks that give each of `count` pieces of work `threads_each` threads.
template <class Arguments>
unsigned blocks_for(std::size_t count, int threads_each = 1) {
  return static_cast<unsigned>((count * threads_each + Arguments::kThreads - 1) /
                               Arguments::kThreads);
}

}  // namespace mlpfleet::backends::gpu
