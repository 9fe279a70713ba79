#include "cuda/architecture.hpp"
#include "cuda/status.hpp"

namespace shoal::cuda {
namespace {

__global__ void sample_kernel() {}

}  // namespace

std::optional<int> compiled_architecture() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, sample_kernel);
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
    cudaGetLastError();
    return std::nullopt;
  }
  check(status, "cudaFuncGetAttributes");
  return attributes.ptxVersion;
}

}  // namespace shoal::cuda
