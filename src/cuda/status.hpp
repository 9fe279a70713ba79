// Turns the status codes of CUDA and its libraries into exceptions.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

namespace shoal::cuda {

/// `doing` names the call, for the message.
void check(cudaError_t status, const char* doing);
void check(cublasStatus_t status, const char* doing);
void check(cusolverStatus_t status, const char* doing);

}  // namespace shoal::cuda
