// Orders up to 32: a group of lanes reads a matrix's factors once. A few right-hand sides are solved one by one with a
// row to each lane; many are solved together with a column to each lane.
#include <bit>

#include "core/instantiate.hpp"
#include "cuda/getrs/tile_sweeps.cuh"

namespace shoal::cuda {
namespace {

constexpr int block_size = 64;

/// The right-hand sides of one matrix are shared out among `parts` groups.
struct Share {
  Index parts;
  Index columns;
};

template <class T, int width, bool many>
struct TileSolver {
  using V = Value<T>;
  static constexpr int lanes = static_cast<int>(std::bit_ceil(unsigned{width}));
  static constexpr int groups = block_size / lanes;
  using Tile = GroupTile<V, width, lanes>;

  struct Shared {
    alignas(16) int rows[groups][lanes];
    Divisor<V> diagonals[many ? groups : 1][width + 1];
    typename Tile::Storage tiles[many ? 2 : 1][groups];
  };

  const Substitution<T>& task;
  Index b;
  bool live;  ///< false for a group beyond the batch, which only keeps step with its warp
  int n = static_cast<int>(task.m.rows);
  unsigned group = threadIdx.x / lanes;
  Tile m{shared_memory<Shared>()->tiles[0][group]};
  int* sources = shared_memory<Shared>()->rows[group];

  __device__ __forceinline__ std::int32_t find_sources() const {
    if (task.sweeps.interchange == Interchange::none) return 0;
    bool possible = true;
    const int own = checked_pivot(task.pivots.vector(b), Tile::lane(), n, possible);
    sources[Tile::lane()] = own;
    __syncwarp();
    const int source = trace_back(sources, 0, width, Tile::lane(), own);
    __syncwarp();
    sources[Tile::lane()] = source;
    return possible ? 0 : trouble::input;
  }

  __device__ __forceinline__ std::int32_t solve_one_by_one() const {
    const Sides<T> sides{matrix_of(task.b, b), matrix_of(task.x, b), live ? task.x.cols : 0};
    if (Tile::lane() < n) prefetch_to_l2(sides.b.data + Tile::lane() * sides.b.row_step);
    std::int32_t troubles = find_sources();
    Tile::await();
#pragma unroll 1
    for (Index column = 0; column < task.x.cols; ++column)
      troubles |= solve_across_lanes(m, n, task.sweeps, sources, sides, column);
    return troubles;
  }

  __device__ __forceinline__ std::int32_t solve_together(Index first, Index columns) const {
    const Tile sides(shared_memory<Shared>()->tiles[1][group]);
    Divisor<V>* diagonal = shared_memory<Shared>()->diagonals[group];
    const auto part = [&](const auto& whole, Index column) {
      return whole.block(0, column, n, live ? std::clamp<Index>(whole.cols - column, 0, Index{width}) : 0);
    };
    sides.start_reading(part(task.b, first), b);
    std::int32_t troubles = find_sources();
    Tile::await();
    if (Tile::inside(0)) diagonal[Tile::lane()] = Divisor<V>(Tile::lane() < n ? m(Tile::lane(), Tile::lane()) : V(1));
#pragma unroll 1
    for (Index column = first; column < first + columns; column += width) {
      if (column != first) sides.start_reading(part(task.b, column), b);
      Tile::await();
      const bool b_finite = solve_tile(sides, diagonal);
      __syncwarp();
      troubles |= troubles_of(task.sweeps, b_finite, sides.write(part(task.x, column), b));
      __syncwarp();
    }
    return troubles;
  }

  __device__ __forceinline__ bool solve_tile(const Tile& sides, const Divisor<V>* diagonal) const {
    if (!Tile::inside(0)) return true;
    const Sweeps& sweeps = task.sweeps;
    const auto element = [&](int i, Interchange when) -> V& {
      return sides(sweeps.interchange == when ? sources[i] : i, Tile::lane());
    };
    FiniteWatch<Real<T>> watch;
    V x[width];
#pragma unroll
    for (int i = 0; i < width; ++i) x[i] = conjugate_if(sweeps.conjugate, watch.see(element(i, Interchange::before)));
    if (sweeps.lower) sweep_within_lanes<true>(m, diagonal, sweeps.unit_lower, x);
    if (sweeps.upper) sweep_within_lanes<false>(m, diagonal, !sweeps.unit_lower, x);
#pragma unroll
    for (int i = 0; i < width; ++i) element(i, Interchange::after) = conjugate_if(sweeps.conjugate, x[i]);
    return watch.all_finite();
  }
};

template <class T, int width, bool many>
__global__ void __launch_bounds__(block_size)
    tile_kernel(const __grid_constant__ Substitution<T> task, const Share share) {
  using Solver = TileSolver<T, width, many>;
  Index item = Index{blockIdx.x} * Solver::groups + threadIdx.x / Solver::lanes;
  const bool live = item < task.x.count * share.parts;
  if (!__any_sync(whole_warp, live)) return;
  if (!live) item = 0;
  const Index b = many && share.parts > 1 ? item / share.parts : item;
  const Solver solver{task, b, live};
  solver.m.start_reading(task.m, b);
  std::int32_t troubles = 0;
  if constexpr (many) {
    troubles = solver.solve_together((item - b * share.parts) * share.columns, share.columns);
  } else {
    troubles = solver.solve_one_by_one();
  }
  if (live) raise_troubles(task, b, troubles);
}

template <class T, int width, bool many>
void launch_tiles(Engine& engine, const Substitution<T>& task, Share share) {
  using Solver = TileSolver<T, width, many>;
  const Shape shape{ceil_div(task.x.count * share.parts, Solver::groups), block_size, sizeof(typename Solver::Shared)};
  launch(engine, tile_kernel<T, width, many>, shape, task, share);
}

/// Launches the first size class that holds the matrices.
template <class T, int width, int... wider>
void launch_size_class(Engine& engine, const Substitution<T>& task) {
  if constexpr (sizeof...(wider) > 0) {
    if (task.m.rows > width) return launch_size_class<T, wider...>(engine, task);
  }
  constexpr Index most_tiles_per_group = 4;
  const Index sides = task.x.cols;
  if (sides <= 2 + width / 8) return launch_tiles<T, width, false>(engine, task, {1, sides});
  const Index parts = ceil_div(sides, most_tiles_per_group * width);
  launch_tiles<T, width, true>(engine, task, {parts, round_up(ceil_div(sides, parts), width)});
}

}  // namespace

template <Scalar T>
void substitute_in_tiles(Engine& engine, const Substitution<T>& task) {
  launch_size_class<T, 4, 8, 12, 16, 24, largest_in_tiles>(engine, task);
}

#define DECLARE(T) void substitute_in_tiles(Engine&, const Substitution<T>&)
SHOAL_INSTANTIATE(DECLARE);

}  // namespace shoal::cuda
