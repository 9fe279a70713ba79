// Substitution with a lane for each row, over square tiles of the factors that lie in shared memory.
#pragma once

#include "core/matrix_ref.hpp"
#include "cuda/common/divisor.cuh"
#include "cuda/common/lanes.cuh"
#include "cuda/getrs/interchanges.cuh"

namespace shoal::cuda {

/// The lanes that share a matrix, and the side of its tiles. All groups of a warp run in step.
struct LaneGroup {
  int lane;
  int size;
};

template <class V>
struct TileRef {
  const V* corner;
  int row_step;
  int col_step;

  __device__ V operator()(int i, int j) const { return corner[i * row_step + j * col_step]; }
};

enum class TilePart { whole, lower, upper };

/// The source of tiles for factors that are all in shared memory already.
template <class V>
struct ResidentTiles {
  TileRef<V> whole;

  /// From column-major factors.
  __device__ ResidentTiles(const V* lu, int pitch, Op op)
      : whole{lu, op == Op::none ? 1 : pitch, op == Op::none ? pitch : 1} {}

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
__device__ __forceinline__ SideRow<V, width> solve_tile(TileRef<V> tile, int height, int i, int group_size,
                                                        SideRow<V, width> sum) {
  Divisor<V> diagonal;
  if constexpr (!unit) diagonal = Divisor<V>(tile(i, i));
  const auto solved = [&](V x) { return unit ? x : diagonal.divide(x); };
#pragma unroll 4
  for (int step = 0; step < height - 1; ++step) {
    const int k = lower ? step : height - 1 - step;
    const auto known = sum.mapped([&](V x) { return shuffle(solved(x), k, group_size); });
    if (lower ? i > k : i < k) sum.subtract(tile(i, k), known);
  }
  return sum.mapped(solved);
}

template <bool lower, class V, int width, class Tiles>
__device__ __forceinline__ void sweep_rows(LaneGroup group, Tiles& tiles, int n, bool unit, SideRow<V, width>* x) {
  const int start = lower ? 0 : (n - 1) & -group.size;
  const int step = lower ? group.size : -group.size;
  for (int row = start; row >= 0 && row < n; row += step) {
    const int height = min(group.size, n - row);
    const int i = min(group.lane, height - 1);  // idle lanes shadow the last row
    SideRow<V, width> sum = x[row + i];
    for (int col = start; col != row; col += step) {
      const TileRef<V> tile = tiles.fetch(row, col, TilePart::whole);
      const int length = min(group.size, n - col);
#pragma unroll 8
      for (int j = 0; j < length; ++j) sum.subtract(tile(i, j), x[col + j]);
    }
    const TileRef<V> tile = tiles.fetch(row, row, lower ? TilePart::lower : TilePart::upper);
    sum = unit ? solve_tile<lower, true>(tile, height, i, group.size, sum)
               : solve_tile<lower, false>(tile, height, i, group.size, sum);
    __syncwarp();
    if (group.lane < height) x[row + i] = sum;
    __syncwarp();
  }
}

/// Calls visit(i, c) for n rows of `width` columns, with adjacent lanes on adjacent elements.
template <int width, class T, class Visit>
__device__ __forceinline__ void for_each_side_element(LaneGroup group, int n, MatrixRef<T> matrix, Visit visit) {
  const bool along_rows = matrix.col_step == 1;
  for (int row = 0; row < n; row += group.size) {
#pragma unroll
    for (int pass = 0; pass < width; ++pass) {
      const int element = group.lane + pass * group.size;
      const int i = row + (along_rows ? element / width : group.lane);
      if (i < n) visit(i, along_rows ? element % width : pass);
    }
  }
}

/// One matrix's right-hand sides and solutions.
template <class T>
struct Sides {
  MatrixRef<const T> b;
  MatrixRef<T> x;
  Index columns;  ///< 0 for a group that only keeps step with its warp
};

/// Solves for the `width` columns from `first` on, through `scratch` (n rows). Returns this lane's trouble bits.
template <class T, class V, int width, class Tiles, class Position>
__device__ __forceinline__ std::int32_t solve_by_rows(LaneGroup group, Tiles& tiles, int n, const Sweeps& sweeps,
                                                      const Position* positions, const Sides<T>& sides, Index first,
                                                      SideRow<V, width>* scratch) {
  FiniteWatch<Real<T>> b_watch;
  FiniteWatch<Real<T>> x_watch;
  __syncwarp();
  for_each_side_element<width>(group, n, sides.b, [&](int i, int c) {
    const V value = first + c < sides.columns ? V(b_watch.see(sides.b(i, first + c))) : V(0);
    scratch[sweeps.interchange == Interchange::before ? positions[i] : i].of[c] = conjugate_if(sweeps.conjugate, value);
  });
  __syncwarp();
  if (sweeps.lower) sweep_rows<true>(group, tiles, n, sweeps.unit_lower, scratch);
  if (sweeps.upper) sweep_rows<false>(group, tiles, n, !sweeps.unit_lower, scratch);
  for_each_side_element<width>(group, n, sides.x, [&](int i, int c) {
    const V value = scratch[sweeps.interchange == Interchange::after ? positions[i] : i].of[c];
    if (first + c < sides.columns)
      sides.x.set(i, first + c, x_watch.see(Value<T>(conjugate_if(sweeps.conjugate, value))));
  });
  return troubles_of(sweeps, b_watch.all_finite(), x_watch.all_finite());
}

}  // namespace shoal::cuda
