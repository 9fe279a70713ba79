// The warps that bring the factors of each tile into shared memory, in double, from any storage order.
#pragma once

#include "cuda/common/lanes.cuh"
#include "cuda/eigh/error_tiles.cuh"

namespace shoal::cuda::eigen {

/// An element and its mirror image, standing in for their matrix.
template <class V>
struct MirroredPair {
  int row;
  V element;
  V mirrored;

  __device__ V operator()(int i, int /*j*/) const { return i == row ? element : mirrored; }
};

/// A loading thread's part of a panel: every eighth row, from two places.
template <Scalar T>
class Transit {
 public:
  using V = Value<Wide<T>>;
  using Panel = typename Stage<V>::Row*;

  /// Rows from `top` on and columns from `first` on, of n. A warp takes a run of one row if `by_rows`, and otherwise a
  /// patch of 8 x 4.
  __device__ Transit(MatrixRef<const T> source, bool by_rows, int top, int rows, int first, int n)
      : source_(source), by_rows_(by_rows), top_(top), rows_(rows), first_(first), n_(n) {}

  /// Starts to read into registers.
  __device__ __forceinline__ void fetch() {
    for_each_source([&](int place, int turn, const T* from, bool inside) {
      held_[place][turn] = inside ? load(in_global_memory(from)) : Value<T>(0);
    });
  }

  __device__ __forceinline__ void put(Panel panel) const {
    for_each([&](int place, int turn) { panel[row(place) + 8 * turn][column(place)] = V(held_[place][turn]); });
  }

  /// Starts both at once, without registers, where nothing is converted.
  __device__ __forceinline__ void copy(Panel panel) const {
    for_each_source([&](int place, int turn, const T* from, bool inside) {
      copy_async<sizeof(T)>(&panel[row(place) + 8 * turn][column(place)], from, inside);
    });
    commit_copies();
  }

  /// The panel holds the mirror image of what was fetched. Leaves there the Hermitian matrix of both, scaled.
  __device__ __forceinline__ void make_hermitian(Panel panel, Triangle triangle, PowerOfTwo<double> scale) const {
    for_each([&](int place, int turn) {
      const int i = top_ + row(place) + 8 * turn;
      V& element = panel[row(place) + 8 * turn][column(place)];
      const HermitianRef<Wide<T>, MirroredPair<V>> a{{i, element, V(held_[place][turn])}, triangle};
      element = scale(a.template at<V>(i, first_ + column(place)));
    });
  }

 private:
  static constexpr int turns = Stage<V>::largest_side / 8;

  __device__ int row(int place) const { return by_rows_ ? eighth(place) : lane_in_warp() / 4; }
  __device__ int column(int place) const { return by_rows_ ? lane_in_warp() : 4 * eighth(place) + lane_in_warp() % 4; }
  __device__ static int eighth(int place) { return warp_in_block() % loading_warps + loading_warps * place; }

  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      if (8 * turn % square == 0 && 8 * turn >= rows_) return;
      visit(0, turn);
      visit(1, turn);
    }
  }

  template <class Visit>
  __device__ __forceinline__ void for_each_source(Visit visit) const {
    const T* from[2];
    int rows[2];
#pragma unroll
    for (int place = 0; place < 2; ++place) {
      const int k = first_ + column(place);
      from[place] = source_.data + (top_ + row(place)) * source_.row_step + k * source_.col_step;
      rows[place] = k < n_ ? rows_ - row(place) : 0;
    }
    for_each([&](int place, int turn) {
      visit(place, turn, from[place], 8 * turn < rows[place]);
      from[place] += 8 * source_.row_step;
    });
  }

  MatrixRef<const T> source_;
  bool by_rows_;
  int top_;
  int rows_;
  int first_;
  int n_;
  Value<T> held_[2][turns];
};

/// Swaps stages with the multiplying warps.
__device__ __forceinline__ void hand_over() {
  await_copies();
  barrier_sync();
}

/// A is read along its lines, which in column order gives its conjugate. Reads start before the barrier that frees
/// their stage.
template <Scalar T>
__device__ __forceinline__ void load_tile(const Eigenpairs<T>& pairs, int side, const ErrorTile& tile, int& step) {
  using V = Value<Wide<T>>;
  constexpr bool widened = sizeof(V) > sizeof(T);  // otherwise there are no registers for both panels
  const int n = pairs.order();
  const int rank = static_cast<int>(threadIdx.x) - multiplying_warps * warp_size;
  const MatrixRef<const T> columns = matrix_of(pairs.z, tile.b).transposed();
  const HermitianRef<T> lines = pairs.a.order == Order::row ? pairs.matrix(tile.b) : pairs.matrix(tile.b).transposed();
  const bool z_by_columns = pairs.z.order == Order::column;
  const bool rewritten = tile.residual && !tile.survey.usable_as_stored();
  double value = rank < tile.cols ? pairs.w.vector(tile.b)[tile.left + rank] : 0;
#pragma unroll 1
  for (int k = 0; k < n; k += depth) {
    Transit<T> left(tile.residual ? lines.stored : columns, tile.residual ? !rewritten : z_by_columns, tile.top,
                    tile.on_diagonal() ? 0 : tile.rows, k, n);
    Transit<T> right(columns, z_by_columns, tile.left, tile.cols, k, n);
    if constexpr (widened) left.fetch();
    right.fetch();
    hand_over();
    const Stage<V> stage{side, step++};
    if constexpr (widened) {
      left.put(stage.left());
    } else {
      left.copy(stage.left());
    }
    right.put(stage.right());
    if (rewritten) {
      Transit<T> mirror(lines.stored.transposed(), false, tile.top, tile.rows, k, n);
      mirror.fetch();
      await_copies();
      const PowerOfTwo<double> scale(-tile.survey.exponent);
      mirror.make_hermitian(stage.left(), lines.triangle, scale);
      if (k == 0) value = scale(value);
    }
    if (rank < side) stage.right()[rank][depth] = value;
    if (rank == 0) stage.tile() = tile;
  }
}

template <Scalar T>
__device__ __forceinline__ void load_tiles(const EigenErrorsProblem<T>& problem, const Tiling& tiling) {
  const int side = tiling.padded_side();
  int step = 0;
  for_each_tile(problem, tiling, [&](const ErrorTile& tile) { load_tile(problem, side, tile, step); });
  hand_over();
  if (threadIdx.x == multiplying_warps * warp_size) Stage<Value<Wide<T>>>{side, step}.tile().rows = 0;
  hand_over();
}

}  // namespace shoal::cuda::eigen
