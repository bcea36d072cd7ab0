// The emulated runtime: devices, memory, streams and graphs.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "tests/backends/cuda/shim/shim.hpp"

using Work = std::vector<std::function<void()>>;

struct CUstream_st {
  int device = 0;
  Work queued = {};
  std::optional<Work> captured = {};
};
struct CUevent_st {
  cudaStream_t stream = nullptr;
  std::shared_ptr<bool> has_passed = {};  ///< Of its last record.
};
struct CUgraph_st {
  Work work;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUmemPoolHandle_st {
  int device;
};

namespace shim {
namespace {

using mlpfleet::testing::Guard;
using Lock = std::lock_guard<std::recursive_mutex>;

constexpr std::size_t kSharedWithoutOptIn = 48 << 10;
constexpr std::size_t kReservedShared = 1 << 10;

struct Allocation {
  std::shared_ptr<void> memory;
  std::size_t bytes;
  int device;
};

std::recursive_mutex mutex;
thread_local int current_device = 0;
CUstream_st default_stream;
std::map<const char*, Allocation> allocations;
std::map<std::pair<int, const void*>, std::size_t> opted_in;

const Device& device() { return settings().devices.at(current_device); }
CUstream_st& stream_of(cudaStream_t stream) { return stream == nullptr ? default_stream : *stream; }

/// The device that holds all of these bytes.
std::optional<int> holder_of(const void* pointer, std::size_t bytes) {
  const auto* const first = static_cast<const char*>(pointer);
  auto after = allocations.upper_bound(first);
  if (after == allocations.begin()) return std::nullopt;
  const auto& [start, allocation] = *--after;
  if (first + bytes > start + allocation.bytes) return std::nullopt;
  return allocation.device;
}

std::size_t free_bytes() {
  std::size_t free = device().memory;
  for (const auto& [start, allocation] : allocations) {
    if (allocation.device == current_device) free -= allocation.bytes;
  }
  return free;
}

char* add_allocation(std::size_t bytes, Guard guard) {
  const auto memory = mlpfleet::testing::allocate_guarded(bytes, guard);
  auto* const start = static_cast<char*>(memory.get());
  allocations[start] = {memory, bytes, current_device};
  observed().bytes_in_use += bytes;
  return start;
}

void remove_allocation(const void* start) {
  const Lock lock(mutex);
  observed().bytes_in_use -= allocations.at(static_cast<const char*>(start)).bytes;
  allocations.erase(static_cast<const char*>(start));
}

bool has_failed() {
  int& calls = settings().calls_until_failure;
  if (calls > 0) --calls;
  return calls == 0;
}

template <class T>
cudaError_t give(T* to, T value) {
  *to = value;
  return cudaSuccess;
}

template <class T>
cudaError_t destroy(T* object) {
  delete object;
  return cudaSuccess;
}

}  // namespace

Settings& settings() {
  static Settings chosen;
  return chosen;
}

Observed& observed() {
  static Observed seen;
  return seen;
}

std::shared_ptr<void> allocate(std::size_t bytes, Guard guard) {
  const Lock lock(mutex);
  return {add_allocation(bytes, guard), remove_allocation};
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  const Lock lock(mutex);
  CUstream_st& to = stream_of(stream);
  if (has_failed()) return cudaErrorLaunchFailure;
  if (to.device != current_device) return cudaErrorInvalidResourceHandle;
  (to.captured ? *to.captured : to.queued).push_back(std::move(work));
  return cudaSuccess;
}

cudaError_t launch(const cudaLaunchConfig_t& config, const void* kernel,
                   std::function<void()> thread) {
  const Lock lock(mutex);
  const dim3 grid = config.gridDim;
  const std::size_t shared = config.dynamicSmemBytes;
  if (std::min({grid.x, grid.y, grid.z}) == 0 || grid.x > 0x7fffffff ||
      std::max(grid.y, grid.z) > 0xffff ||
      shared > std::max(kSharedWithoutOptIn, opted_in[{current_device, kernel}])) {
    return cudaErrorInvalidValue;
  }
  observed().launches.resize(settings().devices.size());
  ++observed().launches[current_device];
  observed().most_shared_bytes = std::max(observed().most_shared_bytes, shared);
  return enqueue(config.stream, [config, body = std::move(thread)] { run_grid(config, body); });
}

}  // namespace shim

using namespace shim;

const char* cudaGetErrorString(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) return "out of memory";
  if (status == cudaErrorNoDevice) return "no CUDA-capable device is detected";
  if (status == cudaErrorLaunchFailure) return "unspecified launch failure";
  return status == cudaErrorInvalidValue ? "invalid argument" : "another error";
}

cudaError_t cudaDriverGetVersion(int* version) { return give(version, settings().driver_version); }

cudaError_t cudaGetDeviceCount(int* count) {
  if (settings().driver_version < CUDART_VERSION) return cudaErrorInsufficientDriver;
  if (settings().devices.empty()) return cudaErrorNoDevice;
  return give(count, static_cast<int>(settings().devices.size()));
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  const Device& chosen = settings().devices.at(device);
  const std::size_t shared = static_cast<std::size_t>(chosen.shared_kib) << 10;
  *properties = {"",
                 chosen.generation,
                 6,
                 chosen.multiprocessors,
                 1,
                 shared,
                 shared + kReservedShared,
                 kReservedShared};
  chosen.name.copy(properties->name, sizeof properties->name - 1);
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) { return give(device, current_device); }
cudaError_t cudaSetDevice(int device) { return give(&current_device, device); }
cudaError_t cudaDeviceSynchronize() { return cudaStreamSynchronize(nullptr); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return give(stream, new CUstream_st{current_device});
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const Lock lock(mutex);
  if (stream_of(stream).captured) return cudaErrorStreamCaptureUnsupported;
  const Work queued = std::exchange(stream_of(stream).queued, {});
  if (has_failed()) return cudaErrorLaunchFailure;
  for (const auto& work : queued) work();
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return give(event, new CUevent_st);
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  *event = {stream, std::make_shared<bool>(false)};
  return enqueue(stream, [has_passed = event->has_passed] { *has_passed = true; });
}
/// The other stream runs no further than it must.
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return enqueue(stream, [record = *event] {
    while (!*record.has_passed && !stream_of(record.stream).queued.empty()) {
      Work& queued = stream_of(record.stream).queued;
      const std::function<void()> next = std::move(queued.front());
      queued.erase(queued.begin());
      next();
    }
  });
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return cudaStreamSynchronize(event->stream); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  if (stream == nullptr || stream->captured) return cudaErrorStreamCaptureUnsupported;
  stream->captured.emplace();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  if (settings().spoilt_captures > 0) {
    --settings().spoilt_captures;
    stream->captured.reset();
    return cudaErrorStreamCaptureInvalidated;
  }
  return give(graph, new CUgraph_st{std::exchange(stream->captured, {}).value()});
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  return give(executable, new CUgraphExec_st{*graph});
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const Lock lock(mutex);
  ++observed().graph_launches;
  return enqueue(stream, [all = executable->work] {
    for (const auto& work : all) work();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return destroy(executable); }

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return give(pool, new CUmemPoolHandle_st{properties->location.id});
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return destroy(pool); }

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const Lock lock(mutex);
  *total = device().memory;
  return give(free, free_bytes());
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  constexpr std::size_t kMostFilled = 1 << 20;
  const Lock lock(mutex);
  if (pool->device != current_device) return cudaErrorInvalidValue;
  if (bytes > free_bytes()) return cudaErrorMemoryAllocation;
  char* const start = add_allocation(bytes, Guard::after);
  *memory = start;
  // In the stream's order, which spoils whatever another stream has written too early.
  const std::size_t filled = std::min(bytes, kMostFilled);
  return enqueue(stream, [=] { std::memset(start, 0xff, filled); });
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  cudaStreamSynchronize(stream);  // As early as it may, so that a later use faults.
  remove_allocation(memory);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const Lock lock(mutex);
  const std::optional<int> holder = holder_of(pointer, 1);
  return give(attributes,
              {holder ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered, holder.value_or(-1)});
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const Lock lock(mutex);
  if ((holder_of(to, bytes) == current_device) != (kind != cudaMemcpyDeviceToHost) ||
      (holder_of(from, bytes) == current_device) != (kind != cudaMemcpyHostToDevice)) {
    return cudaErrorInvalidValue;
  }
  if (kind != cudaMemcpyHostToDevice) return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
  if (stream_of(stream).captured) return cudaErrorStreamCaptureUnsupported;
  ++observed().uploads;
  const auto* const first = static_cast<const char*>(from);
  return enqueue(stream, [=, original = std::vector(first, first + bytes)] {
    if (std::memcmp(from, original.data(), bytes) != 0) {
      std::fputs("the source of an upload changed before its stream was waited for\n", stderr);
      std::abort();
    }
    std::memcpy(to, from, bytes);
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  const Lock lock(mutex);
  if (holder_of(to, bytes) != current_device) return cudaErrorInvalidValue;
  return enqueue(stream, [=] { std::memset(to, value, bytes); });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute /*attribute*/, int value) {
  const Lock lock(mutex);
  if (!device().has_code) return cudaErrorNoKernelImageForDevice;
  if (value > device().shared_kib << 10) return cudaErrorInvalidValue;
  return give<std::size_t>(&opted_in[{current_device, kernel}], value);
}
