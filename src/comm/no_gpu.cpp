// comm/gpu.hpp in a build without CUDA.
#include "comm/gpu.hpp"

#ifndef SHOAL_HAS_CUDA
namespace shoal {
namespace {

[[noreturn]] void no_cuda() { throw Error(Status::no_gpu, "this build of Shoal has no CUDA"); }

}  // namespace

GpuIdentity identify_gpu(int /*ordinal*/) { no_cuda(); }
Index free_gpu_memory(int /*ordinal*/) { no_cuda(); }
std::shared_ptr<void> pin(int /*ordinal*/, std::span<std::byte> /*memory*/) { no_cuda(); }
void transfer(int /*ordinal*/, const std::byte* /*from*/, Index /*bytes*/, std::byte* /*to*/) { no_cuda(); }
std::shared_ptr<void> profiler_range(const char* /*name*/) { return nullptr; }

}  // namespace shoal
#endif
