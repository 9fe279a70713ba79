// The ways to multiply. Each takes a problem whose C is in column order, and whose flags are clear for real types.
#pragma once

#include "core/problems.hpp"
#include "cuda/engine.hpp"

namespace shoal::cuda::gemm {

/// Any shape.
template <Scalar T>
void with_cublas(Engine& engine, const GemmProblem<T>& problem);

}  // namespace shoal::cuda::gemm
