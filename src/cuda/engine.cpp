#include "cuda/engine.hpp"

#include <mutex>
#include <string>

#include "cuda/architecture.hpp"

namespace shoal::cuda {
namespace {

constexpr Index default_workspace_limit = Index{2} << 30;
constexpr int least_major_version = 8;  // FP64 tensor cores and warp reductions
constexpr int first_with_clusters = 90;

int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "cudaDeviceGetAttribute");
  return value;
}

void require_usable(int ordinal) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) throw Error(Status::no_gpu, std::string("no usable GPU: ") + cudaGetErrorString(status));
  const std::string name = "GPU " + std::to_string(ordinal);
  if (ordinal < 0 || ordinal >= count) {
    throw Error(Status::no_gpu, "there is no " + name + ": this process sees " + std::to_string(count));
  }
  if (attribute(cudaDevAttrComputeCapabilityMajor, ordinal) < least_major_version) {
    throw Error(Status::no_gpu, name + " is older than compute capability 8.0");
  }
}

int require_kernels(int ordinal) {
  if (const std::optional<int> architecture = compiled_architecture()) return *architecture;
  const int needed = 10 * attribute(cudaDevAttrComputeCapabilityMajor, ordinal) +
                     attribute(cudaDevAttrComputeCapabilityMinor, ordinal);
  throw Error(Status::no_gpu, "this build has no kernels for GPU " + std::to_string(ordinal) +
                                  ": build with -DCMAKE_CUDA_ARCHITECTURES=" + std::to_string(needed));
}

}  // namespace

Engine::Engine(int ordinal, Stream stream)
    : shoal::Engine(Device::gpu, default_workspace_limit), ordinal_(ordinal), stream_(stream) {
  require_usable(ordinal);
  activate();
  const int architecture = require_kernels(ordinal);
  multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount, ordinal);
  shared_memory_per_block_ = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal);
  has_clusters_ = architecture >= first_with_clusters && attribute(cudaDevAttrClusterLaunch, ordinal) != 0;
  has_fast_double_ = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal) <= 2;
  pool_.emplace(ordinal);
}

/// Threads that release their handles and pools at the same time can deadlock inside the driver (seen with 580).
Engine::~Engine() {
  static std::mutex releasing;
  const std::scoped_lock lock(releasing);
  mailbox_.reset();
  solver_.reset();
  blas_.reset();
  pool_.reset();
}

int Engine::device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

void Engine::activate() const { check(cudaSetDevice(ordinal_), "cudaSetDevice"); }

Buffer<std::byte> Engine::allocate_bytes(Index bytes) {
  activate();
  void* memory = nullptr;
  check(cudaMallocFromPoolAsync(&memory, static_cast<std::size_t>(std::max<Index>(bytes, 1)), pool_->get(), stream_),
        "the allocation of memory");
  // A deleter cannot throw, and an error that makes this fail also fails the next call on the stream.
  return {static_cast<std::byte*>(memory), [this](void* block) { cudaFreeAsync(block, stream_); }};
}

void Engine::copy_bytes(const void* from, Index bytes, void* to) {
  activate();
  check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, stream_), "a copy");
}

void Engine::synchronize() {
  activate();
  check(cudaStreamSynchronize(stream_), "a kernel or a copy");
}

void* Engine::mailbox() {
  if (!mailbox_) {
    activate();
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, mailbox_bytes, cudaHostAllocMapped), "the allocation of host memory");
    mailbox_.reset(memory);
  }
  return mailbox_.get();
}

cublasHandle_t Engine::blas() {
  activate();
  if (!blas_) {
    cublasHandle_t handle = nullptr;
    check(SHOAL_VENDOR(cublasCreate)(&handle), "cublasCreate");
    blas_.reset(handle);
  }
  check(SHOAL_VENDOR(cublasSetStream)(blas_.get(), stream_), "cublasSetStream");
  return blas_.get();
}

cusolverDnHandle_t Engine::solver() {
  activate();
  if (!solver_) {
    cusolverDnHandle_t handle = nullptr;
    check(SHOAL_VENDOR(cusolverDnCreate)(&handle), "cusolverDnCreate");
    solver_.reset(handle);
  }
  check(SHOAL_VENDOR(cusolverDnSetStream)(solver_.get(), stream_), "cusolverDnSetStream");
  return solver_.get();
}

cusolverDnParams_t Engine::solver_parameters() {
  if (!solver_parameters_) {
    cusolverDnParams_t parameters = nullptr;
    check(SHOAL_VENDOR(cusolverDnCreateParams)(&parameters), "cusolverDnCreateParams");
    solver_parameters_.reset(parameters);
  }
  return solver_parameters_.get();
}

}  // namespace shoal::cuda
