#include "comm/gpu.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nvtx3/nvToolsExt.h>

#include "cuda/engine.hpp"

namespace shoal {
namespace {

void activate(int ordinal) { cuda::check(cudaSetDevice(ordinal), "cudaSetDevice"); }

/// Unlike cudaStreamPerThread, this does not wait for kernels on the default stream.
cudaStream_t create_stream() {
  cudaStream_t stream = nullptr;
  cuda::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  return stream;
}

}  // namespace

GpuIdentity identify_gpu(int ordinal) {
  cudaDeviceProp properties{};
  cuda::check(cudaGetDeviceProperties(&properties, ordinal), "cudaGetDeviceProperties");
  const auto uuid = std::as_bytes(std::span(properties.uuid.bytes));
  return {ordinal, static_cast<const char*>(properties.name), fmt::format("{:02x}", fmt::join(uuid, ""))};
}

Index free_gpu_memory(int ordinal) {
  activate(ordinal);
  std::size_t free = 0;
  std::size_t total = 0;
  cuda::check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return static_cast<Index>(free);
}

std::shared_ptr<void> pin(int ordinal, std::span<std::byte> memory) {
  activate(ordinal);
  cuda::check(cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterDefault), "the pinning of host memory");
  return {memory.data(), cudaHostUnregister};
}

void transfer(int ordinal, const std::byte* from, Index bytes, std::byte* to) {
  if (bytes == 0) return;
  activate(ordinal);
  thread_local const cuda::Owned<cudaStream_t, cudaStreamDestroy> stream(create_stream());
  cuda::check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, stream.get()), "a copy");
  cuda::check(cudaStreamSynchronize(stream.get()), "a copy");
}

std::shared_ptr<void> profiler_range(const char* name) {
  nvtxRangePushA(name);
  return {nullptr, [](void* /*nothing*/) { nvtxRangePop(); }};
}

}  // namespace shoal
