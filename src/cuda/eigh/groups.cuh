// The threads that share one matrix, as core/hermitian.hpp uses them.
#pragma once

#include "cuda/common/lanes.cuh"

namespace shoal::cuda::eigen {

/// `width` adjacent lanes. The whole warp takes part in each reduction.
template <int width>
struct Lanes {
  static constexpr int size = width;
  int rank = lane_in_warp() % width;

  template <class R>
  __device__ static R max(R x) {
    return group_reduce<width>(x, [](R a, R b) { return max_or_nan(a, b); });
  }

  /// Orders the members' accesses to shared memory.
  __device__ static void sync() {
    if constexpr (width > 1) __syncwarp();
  }
};

/// A whole block, of whole warps.
struct Block {
  int rank = static_cast<int>(threadIdx.x);
  int size = static_cast<int>(blockDim.x);

  template <class R>
  __device__ static R max(R x) {
    x = block_reduce(x, warps_in_block(), [](R a, R b) { return max_or_nan(a, b); });
    return shuffle(x, 0);  // which the compiler then knows to be uniform, and keeps out of the lanes' registers
  }
};

/// A power of two of threads that are adjacent in the grid, and never wait for each other.
struct Span {
  int size;
  int rank = static_cast<int>(thread_in_grid() % size);
  Index item = thread_in_grid() / size;

  __device__ static Index thread_in_grid() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }
};

}  // namespace shoal::cuda::eigen
