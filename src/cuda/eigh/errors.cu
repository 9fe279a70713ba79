// |AZ - ZW|_F and |Z^H Z - I|_F on the FP64 tensor cores. A block goes from tile to tile and keeps only their sums of
// squares. Four of its warps fill one stage of shared memory while the other eight multiply what is in the second.
#include <algorithm>
#include <numeric>
#include <utility>

#include "core/instantiate.hpp"
#include "cuda/eigh/error_loading.cuh"
#include "cuda/eigh/error_patch.cuh"
#include "cuda/operations.hpp"

namespace shoal::cuda {
namespace eigen {
namespace {

template <Scalar T>
__global__ void __launch_bounds__((multiplying_warps + loading_warps) * warp_size, 1)
    errors_kernel(const __grid_constant__ EigenErrorsProblem<T> problem, const __grid_constant__ Tiling tiling,
                  EigenErrors* of_warp) {
  const int warp = shuffle(warp_in_block(), 0);  // which the compiler then knows to be uniform
  if (warp >= multiplying_warps) return load_tiles(problem, tiling);
  multiply_tiles<Value<Wide<T>>>(problem.order(), tiling.padded_side(), problem.a.order == Order::column, warp,
                                 of_warp);
}

/// Large tiles are the most efficient, but may overhang the matrix by more, or leave multiprocessors idle.
template <class V, Scalar T>
Tiling choose_tiling(const Engine& engine, const Eigenpairs<T>& pairs) {
  constexpr int largest = Stage<V>::largest_side;
  constexpr int overhead = largest * largest / 4;  // of a step, in elements of the tile
  const auto cost = [&](const Tiling& tiling) {
    return ceil_div(pairs.count * tiling.tiles(), engine.multiprocessors()) * (tiling.side * tiling.side + overhead);
  };
  Tiling best(pairs.order(), pairs.pairs(), square);
  for (int side = square; side <= largest; side += Accumulator<V>::rows) {
    const Tiling tiling(pairs.order(), pairs.pairs(), side);
    const bool fits =
        std::cmp_less_equal(Stage<V>::bytes_for_both(tiling.padded_side()), engine.shared_memory_per_block());
    if (fits && cost(tiling) < cost(best)) best = tiling;
  }
  return best;
}

}  // namespace
}  // namespace eigen

template <Scalar T>
PartialErrors run(Engine& engine, const EigenErrorsProblem<T>& problem) {
  using V = Value<Wide<T>>;
  const eigen::Tiling tiling = eigen::choose_tiling<V>(engine, problem);
  const Index tiles = problem.count * tiling.tiles();
  PartialErrors errors{engine.allocate<EigenErrors>(tiles * eigen::multiplying_warps),
                       tiling.tiles() * eigen::multiplying_warps};
  // Without a common factor, every block meets every kind of tile.
  Index blocks = std::min<Index>(tiles, engine.multiprocessors());
  while (blocks < tiles && std::gcd(blocks, tiling.tiles()) > 1) --blocks;
  launch(engine, eigen::errors_kernel<T>,
         {blocks, (eigen::multiplying_warps + eigen::loading_warps) * warp_size,
          eigen::Stage<V>::bytes_for_both(tiling.padded_side())},
         problem, tiling, errors.parts.get());
  return errors;
}

#define SHOAL_DECLARE(T) PartialErrors run(Engine&, const EigenErrorsProblem<T>&)
SHOAL_INSTANTIATE(SHOAL_DECLARE);

}  // namespace shoal::cuda
