#include "backends/cuda/card.hpp"

#include <cstdint>
#include <exception>
#include <limits>
#include <stdexcept>

#include "kernels/cuda/fleet_job.hpp"
#include "mlpfleet/error.hpp"
#include "support/process.hpp"
#include "support/shared_library.hpp"

namespace mlpfleet::backends::gpu {
namespace {

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// The runtime calls device 0 current on a thread that has never used one, and going back to it
/// would start a context on a card that nobody asked for. Only the driver can tell the difference.
bool thread_has_context() {
  static const auto current_context =
      support::SharedLibrary::find_if_loaded<int(void**)>("libcuda.so.1", "cuCtxGetCurrent");
  void* context = nullptr;
  return current_context == nullptr || (current_context(&context) == 0 && context != nullptr);
}

}  // namespace

void require_first_process() {
  static const int first = support::process_id();
  if (support::process_id() == first) return;
  throw std::runtime_error(
      "CUDA does not survive fork, and this process's parent has used it; start workers with "
      "spawn, or give them the cpu backend");
}

int card_count() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    throw std::runtime_error("no NVIDIA driver is installed");
  }
  require_first_process();
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw std::runtime_error("the NVIDIA driver supports CUDA " + version_text(driver) +
                             ", and this build needs " + version_text(CUDART_VERSION));
  }
  if (status != cudaSuccess)
    throw std::runtime_error("CUDA says: " + std::string(cudaGetErrorString(status)));
  return count;
}

// A card that cannot be made current fails the next call too, which reports it. So does an error
// met in a destructor.

CurrentCard::CurrentCard(int index) noexcept {
  if (!thread_has_context() || cudaGetDevice(&previous_) != cudaSuccess) previous_ = -1;
  if (previous_ == index) previous_ = -1;
  cudaSetDevice(index);
}

CurrentCard::~CurrentCard() {
  if (previous_ >= 0) cudaSetDevice(previous_);
}

Stream::Stream(const Card& card) : card_(card), owned_(true) {
  card.check(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking), "create a stream");
}

Stream::~Stream() {
  if (!owned_) return;
  const CurrentCard current(card_.index());
  cudaStreamSynchronize(handle_);
  cudaStreamDestroy(handle_);
}

void Stream::transfer(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) const {
  if (bytes > 0) card_.check(cudaMemcpyAsync(to, from, bytes, kind, handle_), "copy memory");
}

void Stream::clear(float* values, std::size_t count) const {
  card_.check(cudaMemsetAsync(values, 0, count * sizeof(float), handle_), "clear memory");
}

void Stream::wait() const { card_.check(cudaStreamSynchronize(handle_), "finish its work"); }

void Stream::sleep() const {
  const Event event = card_.make_event(cudaEventBlockingSync);
  card_.check(cudaEventRecord(event.get(), handle_), "record an event");
  card_.check(cudaEventSynchronize(event.get()), "finish its work");
}

void Stream::follow(const Stream& other, const Event& marker) const {
  card_.check(cudaEventRecord(marker.get(), other.handle_), "record an event");
  card_.check(cudaStreamWaitEvent(handle_, marker.get(), 0), "wait for an event");
}

Stream::Graph Stream::capture(const std::function<void()>& enqueue) const {
  // In the global mode, an allocation on any other thread would spoil the capture.
  card_.check(cudaStreamBeginCapture(handle_, cudaStreamCaptureModeThreadLocal), "capture a graph");
  std::exception_ptr failure;
  try {
    enqueue();
  } catch (...) {
    failure = std::current_exception();
  }
  cudaGraph_t graph = nullptr;
  const cudaError_t status = cudaStreamEndCapture(handle_, &graph);
  if (status == cudaErrorStreamCaptureInvalidated) {
    cudaGetLastError();
    return nullptr;
  }
  const std::shared_ptr<CUgraph_st> owner(graph, [](cudaGraph_t made) {
    if (made != nullptr) cudaGraphDestroy(made);
  });
  if (failure) std::rethrow_exception(failure);
  card_.check(status, "capture a graph");
  cudaGraphExec_t executable = nullptr;
  card_.check(cudaGraphInstantiateWithFlags(&executable, graph, 0), "instantiate a graph");
  return {executable, [index = card_.index()](cudaGraphExec_t finished) {
            const CurrentCard current(index);
            cudaGraphExecDestroy(finished);
          }};
}

void Stream::replay(const Graph& graph) const {
  card_.check(cudaGraphLaunch(graph.get(), handle_), "launch a graph");
}

Card::Card(int index) : index_(index), title_("CUDA device " + std::to_string(index)) {
  check(cudaGetDeviceProperties(&properties_, index), "be queried");
  title_ += " (" + std::string(properties_.name) + ")";
  if (properties_.major < 7) fail("is too old: the kernels need compute capability 7.0");
  const CurrentCard current(index);
  check(cudaSetDevice(index), "be opened");

  // Past 48 KiB of shared memory a kernel must opt in. This is also the first call to need code.
  const cudaError_t status = cudaFuncSetAttribute(
      reinterpret_cast<const void*>(kernels::gpu::kernel_for<kernels::gpu::FleetLaunch>()),
      cudaFuncAttributeMaxDynamicSharedMemorySize,
      static_cast<int>(properties_.sharedMemPerBlockOptin));
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion) {
    cudaGetLastError();
    const std::string wanted = std::to_string(10 * properties_.major + properties_.minor);
    fail("has no code in this build; configure with -DCMAKE_CUDA_ARCHITECTURES=" + wanted);
  }
  check(status, "load the kernels");

  // cudaFree would wait for the running kernel. A pool of our own frees at once, keeps the memory
  // for the next job, and leaves the settings of the caller's default pool alone.
  if (properties_.memoryPoolsSupported == 0) fail("does not support memory pools");
  cudaMemPoolProps kind{};
  kind.allocType = cudaMemAllocationTypePinned;
  kind.location.type = cudaMemLocationTypeDevice;
  kind.location.id = index;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &kind), "create a memory pool");
  pool_ = {pool, [index](cudaMemPool_t finished) {
             const CurrentCard owner(index);
             cudaMemPoolDestroy(finished);
           }};
  std::uint64_t kept_bytes = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "set up a memory pool");
  transfers_ = std::make_unique<Stream>(*this);
}

void Card::fail(const std::string& cause) const { throw std::runtime_error(title_ + " " + cause); }

void Card::check(cudaError_t status, const char* action) const {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the caller's own next check would find it.
  fail("could not " + std::string(action) + ": " + cudaGetErrorString(status));
}

cudaMemoryType Card::memory_of(const void* buffer) const {
  cudaPointerAttributes where{};
  check(cudaPointerGetAttributes(&where, buffer), "look up a buffer");
  if (where.type == cudaMemoryTypeDevice && where.device != index_) {
    throw InvalidInput("a buffer is not in the memory of " + title_ + ", but of another card");
  }
  return where.type;
}

Stream::Event Card::make_event(unsigned flags) const {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags | cudaEventDisableTiming), "create an event");
  return {event, [index = index_](cudaEvent_t finished) {
            const CurrentCard current(index);
            cudaEventDestroy(finished);
          }};
}

std::size_t Card::release_memory() const {
  const CurrentCard current(index_);
  transfers_->wait();
  check(cudaMemPoolTrimTo(pool_.get(), 0), "release memory");
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "report its memory");
  return free;
}

void* DeviceArena::allocate(std::size_t bytes) {
  constexpr std::size_t kGranule = 512;
  bytes_ += (bytes + kGranule - 1) / kGranule * kGranule;
  if (card_ == nullptr || bytes == 0) return nullptr;
  arrays_.push_back(nullptr);
  card_->check(cudaMallocFromPoolAsync(&arrays_.back(), bytes, card_->pool_.get(),
                                       card_->transfers().handle()),
               "allocate memory");
  return arrays_.back();
}

DeviceArena::~DeviceArena() {
  if (arrays_.empty()) return;
  const CurrentCard current(card_->index());
  for (void* const array : arrays_) {
    if (array != nullptr) cudaFreeAsync(array, card_->transfers().handle());
  }
}

}  // namespace mlpfleet::backends::gpu
