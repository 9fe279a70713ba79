// The ways to multiply. Each takes a problem whose C is in column order, and whose flags are clear for real types.
#pragma once

#include "core/problems.hpp"
#include "cuda/engine.hpp"

namespace shoal::cuda::gemm {

/// Any shape.
template <Scalar T>
void with_cublas(Engine& engine, const GemmProblem<T>& problem);

/// cuBLAS conjugates only what it also transposes, so such an operand is first copied.
template <class T>
bool needs_copy(const MatrixBatch<const T>& x, bool conjugated) {
  return conjugated && x.order == Order::column;
}

/// The rows and columns of C that a warp computes at once on the tensor cores, in double whatever the type.
inline constexpr int warp_tile = 16;

/// How a thread block works. It takes several whole products, or a part of one C.
struct Blocking {
  int tile;     ///< warp_tile, or the 1 or 2 rows and columns of C that a thread computes at once
  int threads;  ///< a power of two, up to 256
  int bytes;    ///< of shared memory to stay within
  int inner;    ///< the most terms of the sums to hold at once, a multiple of 4
};

/// For small and thin products, whose cost is that of moving them. The inner dimension is a positive int.
template <Scalar T>
void in_shared_memory(Engine& engine, const GemmProblem<T>& problem, const Blocking& blocking);

}  // namespace shoal::cuda::gemm
