// Data-parallel code that is written once for both back ends. A team works on one item, usually a matrix: it is one
// thread on the CPU, and part of a warp or a whole block on the GPU. In a CUDA build, nvcc compiles every file that
// includes this one.
#pragma once

#include "core/scalar.hpp"
#include "cpu/engine.hpp"

#ifdef __CUDACC__
#include "cuda/common/lanes.cuh"
#elif defined(SHOAL_HAS_CUDA)
#error "Code that uses teams belongs in a folder named portable, which nvcc compiles."
#endif

namespace shoal {

/// Every member of a team must reach each of its reductions and barriers.
struct Team {
  int rank;
  int size;

  SHOAL_PORTABLE void sync() const {
#ifdef __CUDA_ARCH__
    if (size > cuda::warp_size) {
      __syncthreads();
    } else {
      __syncwarp(lanes());
    }
#endif
  }

  [[nodiscard]] SHOAL_PORTABLE double sum(double x) const {
    return reduce(x, [](double a, double b) { return a + b; });
  }
  [[nodiscard]] SHOAL_PORTABLE Complex<double> sum(Complex<double> z) const { return {sum(z.re), sum(z.im)}; }

  /// NaN if any member's value is.
  [[nodiscard]] SHOAL_PORTABLE double max(double x) const {
    return reduce(x, [](double a, double b) { return max_or_nan(a, b); });
  }

  [[nodiscard]] SHOAL_PORTABLE bool any(bool x) const { return max(x ? 1 : 0) != 0; }

 private:
#ifdef __CUDA_ARCH__
  [[nodiscard]] __device__ unsigned lanes() const {
    return size >= cuda::warp_size ? cuda::whole_warp : ((1U << size) - 1) << (threadIdx.x % cuda::warp_size - rank);
  }
#endif

  template <class Combine>
  SHOAL_PORTABLE double reduce(double x, [[maybe_unused]] Combine combine) const {
#ifdef __CUDA_ARCH__
    if (size < cuda::warp_size) {
      for (int step = size / 2; step > 0; step /= 2) x = combine(x, __shfl_xor_sync(lanes(), x, step));
      return x;
    }
    if (size == cuda::warp_size) return cuda::group_reduce<cuda::warp_size>(x, combine);
    x = cuda::block_reduce(x, size / cuda::warp_size, combine);
#endif
    return x;
  }
};

#ifdef __CUDACC__
namespace cuda {

inline constexpr int largest_team = 512;

template <class Work>
__global__ void __launch_bounds__(largest_team) team_kernel(Index count, int team_size, Work work) {
  const Index item = Index{blockIdx.x} * (blockDim.x / team_size) + threadIdx.x / team_size;
  if (item < count) work(Team{static_cast<int>(threadIdx.x % team_size), team_size}, item);
}

}  // namespace cuda
#endif

/// Calls work(team, item) for each item in 0..count, in stream order. `elements`, the data per item, sizes the teams.
/// `work` is a `[=] SHOAL_PORTABLE` lambda or a function object.
template <class Work>
void for_each_team(Engine& engine, Index count, Index elements, Work work) {
#ifdef __CUDACC__
  if (engine.device() == Device::gpu) {
    constexpr int elements_per_thread = 8;
    constexpr int threads_for_small_teams = 256;
    int size = 1;
    while (size < cuda::largest_team && Index{size} * elements_per_thread < elements) size *= 2;
    const int threads = size > cuda::warp_size ? size : threads_for_small_teams;
    cuda::launch(static_cast<cuda::Engine&>(engine), cuda::team_kernel<Work>,
                 {ceil_div(count, threads / size), threads}, count, size, work);
    return;
  }
#endif
  static_cast<cpu::Engine&>(engine).parallel_for(count, elements, [&](Index begin, Index end) {
    for (Index item = begin; item < end; ++item) work(Team{0, 1}, item);
  });
}

}  // namespace shoal
