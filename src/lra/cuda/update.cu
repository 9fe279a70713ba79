// out = base - a^H b, for products that are too small for cuBLAS or are in double-double.
#include "lra/backend.hpp"
#include "lra/cuda/exchange.cuh"
#include "lra/instantiate.hpp"

namespace shoal::cuda {
namespace {

constexpr int threads = 128;

/// 2^lane_bits lanes share the rows of a and b for one tile, so they read adjacent elements of any chosen column.
template <class V>
__global__ void __launch_bounds__(threads) update_kernel(lowrank::UpdateProblem<V> problem, int lane_bits) {
  constexpr int tile = lowrank::UpdateProblem<V>::tile;
  const int lanes = 1 << lane_bits;
  const int lane = static_cast<int>(threadIdx.x) & (lanes - 1);
  const auto item = static_cast<unsigned>((Index{blockIdx.x} * threads + threadIdx.x) >> lane_bits);
  const auto tiles_down = static_cast<unsigned>(ceil_div(problem.out.rows, tile));
  const Index row = Index{item % tiles_down} * tile;
  const Index col = Index{item / tiles_down} * tile;
  auto sums = problem.products(row, col, lane, lanes);
#pragma unroll 1
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    for (auto& column : sums) {
      for (V& sum : column) sum = add_across(sum, distance);
    }
  }
#pragma unroll 1
  for (int mine = lane; mine < tile * tile; mine += lanes) {
    V sum{};
#pragma unroll
    for (int k = 0; k < tile * tile; ++k) {
      if (k == mine) sum = sums[k / tile][k % tile];
    }
    problem.finish(row + mine % tile, col + mine / tile, sum);
  }
}

}  // namespace

template <class V>
void run(Engine& engine, const lowrank::UpdateProblem<V>& problem) {
  constexpr int tile = lowrank::UpdateProblem<V>::tile;
  constexpr Index enough_threads = 1 << 15;  // fixed, so that the order of the sums does not depend on the GPU
  const Index tiles = ceil_div(problem.out.rows, tile) * ceil_div(problem.out.cols, tile);
  int lane_bits = 2;
  while (lane_bits < 5 && (tiles << lane_bits) < enough_threads) ++lane_bits;
  launch(engine, update_kernel<V>, {ceil_div(tiles << lane_bits, threads), threads}, problem, lane_bits);
}

SHOAL_INSTANTIATE_FACTORS(SHOAL_RUN_UPDATE);

}  // namespace shoal::cuda
