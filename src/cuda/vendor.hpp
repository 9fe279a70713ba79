// Reaches cuBLAS and cuSOLVER without linking them. Loading them takes a tenth of a second or more, which is most of a
// small job, and most jobs never call them.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

namespace shoal::cuda {

/// Loads the routine's library if this is its first use. Throws if either is missing.
void* find_vendor_routine(const char* name);

void destroy_blas(cublasHandle_t handle);
void destroy_solver(cusolverDnHandle_t handle);
void destroy_solver_parameters(cusolverDnParams_t parameters);

}  // namespace shoal::cuda

/// The address of a routine, looked up once. The second macro sees the name that the vendor's own macros give it.
#define SHOAL_VENDOR(routine) SHOAL_VENDOR_SYMBOL(routine)
#define SHOAL_VENDOR_SYMBOL(symbol)                                                                              \
  [] {                                                                                                           \
    static auto* const address = reinterpret_cast<decltype(symbol)*>(shoal::cuda::find_vendor_routine(#symbol)); \
    return address;                                                                                              \
  }()
