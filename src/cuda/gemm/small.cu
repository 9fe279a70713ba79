// Small and thin products. A block reads its operands into shared memory, multiplies there and writes C back, so
// global memory sees only long, coalesced runs whatever the shape. Other blocks' copies hide its arithmetic.
#include "core/instantiate.hpp"
#include "cuda/gemm/tiles.cuh"

namespace shoal::cuda::gemm {
namespace {

constexpr int most_threads = 256;

template <class T, int tile>
constexpr int least_blocks = (tile == warp_tile && is_complex<T>) ? 3 : 4;

template <class T>
__device__ __forceinline__ Window window_of_c(const Plan<T>& plan) {
  const MatrixBatch<const T>& c = plan.c.source;
  const Share& share = plan.share;
  const auto clipped = [](Index size, Index left) { return static_cast<int>(size < left ? size : left); };
  if (plan.row_tiles * plan.col_tiles == 1) {
    const Index first = blockIdx.x * share.matrices;
    return {first, clipped(share.matrices, c.count - first), 0, static_cast<int>(c.rows), 0, static_cast<int>(c.cols)};
  }
  const Index row = blockIdx.x % plan.row_tiles * share.rows;
  const Index col = blockIdx.x / plan.row_tiles % plan.col_tiles * share.cols;
  return {blockIdx.x / plan.row_tiles / plan.col_tiles,
          1,
          row,
          clipped(share.rows, c.rows - row),
          col,
          clipped(share.cols, c.cols - col)};
}

template <class T, int tile>
__global__ void __launch_bounds__(most_threads, least_blocks<T, tile>)
    small_kernel(const __grid_constant__ Plan<T> plan) {
  const Window c = window_of_c(plan);
  bool aligned = true;
  if (plan.has_tables) {
    aligned &= plan.a.list_addresses(c);
    aligned &= plan.b.list_addresses(c);
    aligned &= plan.c.list_addresses(c);
    aligned = __syncthreads_and(aligned) != 0;
  }
  if (plan.reads_c) start_reading(plan.c, c, aligned);
  const int terms = static_cast<int>(plan.a.source.cols);
#pragma unroll 1
  for (int k = 0; k < terms; k += plan.share.inner) {
    const Pass<T> pass{plan, c, min(terms - k, static_cast<int>(plan.share.inner)), k == 0};
    start_reading(plan.a, {c.first, c.matrices, c.row, c.rows, k, pass.inner}, aligned);
    start_reading(plan.b, {c.first, c.matrices, k, pass.inner, c.col, c.cols}, aligned);
    commit_copies();
    await_copies();
    __syncthreads();
    if constexpr (tile == warp_tile) {
      multiply_by_warps(pass);
    } else {
      multiply_by_threads<tile>(pass);
    }
    __syncthreads();
  }
  write_back(plan.c, c, aligned);
}

template <class T>
auto kernel_for(int tile) {
  if (tile == warp_tile) return small_kernel<T, warp_tile>;
  return tile == 1 ? small_kernel<T, 1> : small_kernel<T, 2>;
}

}  // namespace

template <Scalar T>
void in_shared_memory(Engine& engine, const GemmProblem<T>& problem, const Blocking& blocking) {
  const Plan<T> plan = Planner<T>(problem, blocking).plan(engine.multiprocessors());
  const Index blocks = ceil_div(problem.c.count, plan.share.matrices) * plan.row_tiles * plan.col_tiles;
  launch(engine, kernel_for<T>(blocking.tile), {blocks, blocking.threads, static_cast<std::size_t>(plan.shared_bytes)},
         plan);
}

#define SHOAL_DECLARE(T) void in_shared_memory(Engine&, const GemmProblem<T>&, const Blocking&)
SHOAL_INSTANTIATE(SHOAL_DECLARE);

}  // namespace shoal::cuda::gemm
