#include "cuda/status.hpp"

#include <string>

#include "cuda/vendor.hpp"
#include "shoal/error.hpp"

namespace shoal::cuda {
namespace {

[[noreturn]] void fail(bool out_of_memory, const char* doing, const std::string& cause) {
  throw Error(out_of_memory ? Status::out_of_memory : Status::runtime_failure,
              std::string("GPU error in ") + doing + ": " + cause);
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // so that a caller who recovers does not meet it again
  fail(status == cudaErrorMemoryAllocation, doing, cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* doing) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(status == CUBLAS_STATUS_ALLOC_FAILED, doing, SHOAL_VENDOR(cublasGetStatusString)(status));
}

void check(cusolverStatus_t status, const char* doing) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    fail(status == CUSOLVER_STATUS_ALLOC_FAILED, doing, "cuSOLVER status " + std::to_string(status));
  }
}

}  // namespace shoal::cuda
