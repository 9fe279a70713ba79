// Substitution for a few right-hand sides, with a lane for each row, over 32 x 32 tiles of the factors in shared
// memory.
#pragma once

#include "cuda/common/divisor.cuh"
#include "cuda/common/lanes.cuh"
#include "cuda/getrs/interchanges.cuh"

namespace shoal::cuda {

/// The warps that share a matrix: one, or a whole block. The first solves the diagonal tiles. The others, if there are
/// any, take the rest, and fetch their next tile meanwhile.
struct Crew {
  int warp;
  int warps;

  __device__ int rank() const { return warp * warp_size + lane_in_warp(); }
  __device__ int size() const { return warps * warp_size; }
  __device__ void sync() const { warps == 1 ? __syncwarp() : __syncthreads(); }
};

template <class V>
struct TileRef {
  const V* corner;
  int row_step;
  int col_step;

  __device__ V operator()(int i, int j) const { return corner[i * row_step + j * col_step]; }
};

enum class TilePart { whole, lower, upper };

/// The source of tiles for column-major factors that are all in shared memory already.
template <class V>
struct ResidentTiles {
  TileRef<V> whole;

  __device__ ResidentTiles(const V* lu, int pitch, Op op)
      : whole{lu, op == Op::none ? 1 : pitch, op == Op::none ? pitch : 1} {}

  __device__ void prefetch(int /*row*/, int /*col*/, TilePart /*part*/) const {}
  __device__ TileRef<V> fetch(int row, int col, TilePart /*part*/) const {
    return {whole.corner + row * whole.row_step + col * whole.col_step, whole.row_step, whole.col_step};
  }
};

/// One row of the right-hand sides that are solved together.
template <class V, int width>
struct alignas(sizeof(V) * width < 16 ? sizeof(V) * width : 16) SideRow {
  V of[width];

  __device__ void subtract(V factor, const SideRow& x) {
#pragma unroll
    for (int c = 0; c < width; ++c) of[c] = multiply_add(-factor, x.of[c], of[c]);
  }

  template <class Map>
  __device__ SideRow mapped(Map map) const {
    SideRow result;
#pragma unroll
    for (int c = 0; c < width; ++c) result.of[c] = map(of[c]);
    return result;
  }
};

/// Solves with the triangle of a diagonal tile. The lane holds row i of the right-hand sides.
template <bool lower, bool unit, class V, int width>
__device__ __forceinline__ SideRow<V, width> solve_diagonal_tile(TileRef<V> tile, int height, int i,
                                                                 SideRow<V, width> sum) {
  Divisor<V> diagonal;
  if constexpr (!unit) diagonal = Divisor<V>(tile(i, i));
  const auto solved = [&](V x) { return unit ? x : diagonal.divide(x); };
#pragma unroll 8
  for (int step = 0; step < height - 1; ++step) {
    const int k = lower ? step : height - 1 - step;
    const bool affected = lower ? i > k : i < k;
    const V factor = affected ? tile(i, k) : V(0);
    sum.subtract(factor, sum.mapped([&](V x) { return shuffle(solved(x), k); }));
  }
  return sum.mapped(solved);
}

/// `partial` has room for a row from each thread of a crew of several warps.
template <bool lower, class V, int width, class Tiles>
__device__ __forceinline__ void sweep_rows(Crew crew, Tiles& tiles, int n, bool unit, SideRow<V, width>* x,
                                           SideRow<V, width>* partial) {
  constexpr int step = lower ? warp_size : -warp_size;
  constexpr TilePart triangle = lower ? TilePart::lower : TilePart::upper;
  const int start = lower ? 0 : (n - 1) & -warp_size;
  const int helpers = crew.warps - 1;
  const bool leads = crew.warp == 0;
  const int first_tile = helpers == 0 ? 0 : leads ? n : crew.warp - 1;
  for (int row = start, done = 0; row >= 0 && row < n; row += step, ++done) {
    const int height = min(warp_size, n - row);
    const int i = min(lane_in_warp(), height - 1);  // idle lanes shadow the last row
    if (leads && helpers > 0) tiles.prefetch(row, row, triangle);
    SideRow<V, width> sum = leads ? x[row + i] : SideRow<V, width>{};
    for (int t = first_tile; t < done; t += max(helpers, 1)) {
      const int col = start + t * step;
      const TileRef<V> tile = tiles.fetch(row, col, TilePart::whole);
      const int length = min(warp_size, n - col);
#pragma unroll 8
      for (int j = 0; j < length; ++j) sum.subtract(tile(i, j), x[col + j]);
    }
    if (!leads) partial[crew.rank()] = sum;
    if (helpers > 0) __syncthreads();
    if (leads) {
      for (int helper = 1; helper <= min(helpers, done); ++helper)
        sum.subtract(V(-1), partial[helper * warp_size + lane_in_warp()]);
      const TileRef<V> tile = tiles.fetch(row, row, triangle);
      sum = unit ? solve_diagonal_tile<lower, true>(tile, height, i, sum)
                 : solve_diagonal_tile<lower, false>(tile, height, i, sum);
      __syncwarp();
      if (lane_in_warp() < height) x[row + i] = sum;
    } else if (first_tile <= done && row + step >= 0 && row + step < n) {
      tiles.prefetch(row + step, start + first_tile * step, TilePart::whole);
    }
    crew.sync();
  }
}

/// Solves for the `width` columns from `first` on. Row i of the factors belongs to row sources[i] of the matrix.
/// `scratch` has n rows, and one for each thread of a crew of several warps. Returns this thread's trouble bits.
template <class T, class V, int width, class Tiles, class Source>
__device__ __forceinline__ std::int32_t solve_by_rows(Crew crew, Tiles& tiles, int n, const Sweeps& sweeps,
                                                      const Source* sources, const Sides<T>& sides, Index first,
                                                      SideRow<V, width>* scratch) {
  const auto row = [&](int i, Interchange when) { return sweeps.interchange == when ? sources[i] : i; };
  FiniteWatch<Real<T>> b_watch;
  FiniteWatch<Real<T>> x_watch;
#pragma unroll 4
  for (int e = crew.rank(); e < n * width; e += crew.size()) {
    const Index column = first + e % width;
    const V value =
        column < sides.columns ? V(b_watch.see(sides.b(row(e / width, Interchange::before), column))) : V(0);
    scratch[e / width].of[e % width] = conjugate_if(sweeps.conjugate, value);
  }
  crew.sync();
  if (sweeps.lower) sweep_rows<true>(crew, tiles, n, sweeps.unit_lower, scratch, scratch + n);
  if (sweeps.upper) sweep_rows<false>(crew, tiles, n, !sweeps.unit_lower, scratch, scratch + n);
  for (int e = crew.rank(); e < n * width; e += crew.size()) {
    const Index column = first + e % width;
    const V value = conjugate_if(sweeps.conjugate, scratch[e / width].of[e % width]);
    if (column < sides.columns) sides.x.set(row(e / width, Interchange::after), column, x_watch.see(Value<T>(value)));
  }
  crew.sync();
  return troubles_of(sweeps, b_watch.all_finite(), x_watch.all_finite());
}

}  // namespace shoal::cuda
