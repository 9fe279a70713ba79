// The kernel for many right-hand sides: each warp keeps 16 of them in shared memory and reads the factors straight into
// tensor-core operands. The arithmetic is double for every type.
#include "core/instantiate.hpp"
#include "core/matrix_ref.hpp"
#include "cuda/common/strip.cuh"
#include "cuda/getrs/interchanges.cuh"

namespace shoal::cuda {
namespace {

constexpr int most_warps = 4;
constexpr int diagonal_pitch = strip_width + 1;
constexpr int elements_per_lane = strip_width * strip_width / warp_size;

constexpr int values_per_warp(int padded) { return strip_width * (strip_pitch(padded) + diagonal_pitch); }

/// Element number `e` of this lane in a 16 x 16 tile, with adjacent lanes adjacent in memory.
struct TilePlace {
  int i;
  int j;

  template <class T>
  __device__ TilePlace(const MatrixRef<T>& matrix, int e) {
    const int minor = lane_in_warp() % strip_width;
    const int major = lane_in_warp() / strip_width + 2 * e;
    i = matrix.row_step == 1 ? minor : major;
    j = matrix.row_step == 1 ? major : minor;
  }
};

/// Reads the tile with this corner, zero outside height x width, then calls put(i, j, value) for each element.
template <class T, class Put>
__device__ __forceinline__ void read_tile(MatrixRef<const T> matrix, Index row, Index col, int height, int width,
                                          Put put) {
  matrix.data += row * matrix.row_step + col * matrix.col_step;
  Value<T> values[elements_per_lane];
#pragma unroll
  for (int e = 0; e < elements_per_lane; ++e) {
    const TilePlace at(matrix, e);
    values[e] = at.i < height && at.j < width ? matrix(at.i, at.j) : Value<T>(0);
  }
#pragma unroll
  for (int e = 0; e < elements_per_lane; ++e) {
    const TilePlace at(matrix, e);
    put(at.i, at.j, values[e]);
  }
}

template <class T>
struct StripSolver {
  using V = Value<Wide<T>>;
  using Tile = StripTile<V>;

  MatrixRef<const T> m;
  int n;
  int pitch;
  V* strip;
  V* diagonal;

  template <bool lower>
  __device__ __forceinline__ void sweep(bool unit) const {
    const int start = lower ? 0 : (n - 1) & -strip_width;
    const int step = lower ? strip_width : -strip_width;
    for (int row = start; row >= 0 && row < n; row += step) {
      const int height = n - row;
      read_tile(m, row, row, height, height, [&](int i, int j, Value<T> value) {
        diagonal[i + j * diagonal_pitch] = i == j && i >= height ? V(1) : V(value);
      });
      Tile x = Tile::load(strip + row, pitch);
#pragma unroll 2
      for (int col = start; col != row; col += step) {
        const MatrixRef<const T> block{m.data + row * m.row_step + col * m.col_step, m.row_step, m.col_step};
        const int length = n - col;
        x.add_product([&](int i, int k) { return i < height && k < length ? -V(block(i, k)) : V(0); },
                      Tile::load(strip + col, pitch));
      }
      __syncwarp();
      const auto triangle = [&](int s, int k) { return diagonal[Tile::row(s) + k * diagonal_pitch]; };
      if (unit) {
        x.template substitute<lower, true>(triangle);
      } else {
        x.template substitute<lower, false>(triangle);
      }
      x.store(strip + row, pitch);
      __syncwarp();
    }
  }
};

template <class T>
__global__ void __launch_bounds__(most_warps* warp_size)
    by_strips_kernel(const Substitution<T> task, const Index strips) {
  using V = Value<Wide<T>>;
  const Index item = Index{blockIdx.x} * warps_in_block() + warp_in_block();
  if (item >= task.x.count * strips) return;
  const Index b = item / strips;
  const Index first = item % strips * strip_width;
  const int width = static_cast<int>(min(Index{strip_width}, task.x.cols - first));
  const int n = static_cast<int>(task.m.rows);
  const int padded = (n + strip_width - 1) & -strip_width;
  const int pitch = strip_pitch(padded);
  V* strip = shared_memory<V>() + warp_in_block() * values_per_warp(padded);
  const Sweeps& sweeps = task.sweeps;
  const auto place = [&](int i, Interchange when) {
    return sweeps.interchange == when && i < n ? task.positions[b * n + i] : i;
  };

  FiniteWatch<Real<T>> b_watch;
  for (int row = 0; row < n; row += strip_width) {
    read_tile(matrix_of(task.b, b), row, first, n - row, width, [&](int i, int j, Value<T> value) {
      strip[place(row + i, Interchange::before) + j * pitch] = conjugate_if(sweeps.conjugate, V(b_watch.see(value)));
    });
  }
  __syncwarp();

  const StripSolver<T> solver{matrix_of(task.m, b), n, pitch, strip, strip + strip_width * pitch};
  if (sweeps.lower) solver.template sweep<true>(sweeps.unit_lower);
  if (sweeps.upper) solver.template sweep<false>(!sweeps.unit_lower);

  FiniteWatch<Real<T>> x_watch;
  const MatrixRef<T> x = matrix_of(task.x, b);
  for (int row = 0; row < n; row += strip_width) {
#pragma unroll
    for (int e = 0; e < elements_per_lane; ++e) {
      const TilePlace at(x, e);
      if (row + at.i >= n || at.j >= width) continue;
      const V value = strip[place(row + at.i, Interchange::after) + at.j * pitch];
      x.set(row + at.i, first + at.j, x_watch.see(Value<T>(conjugate_if(sweeps.conjugate, value))));
    }
  }
  const std::int32_t troubles = troubles_of(sweeps, b_watch.all_finite(), x_watch.all_finite());
  if (troubles != 0 && task.troubles != nullptr) atomicOr(task.troubles + b, troubles);
}

}  // namespace

template <Scalar T>
void substitute_by_strips(Engine& engine, const Substitution<T>& task) {
  const auto padded = static_cast<int>(round_up(task.m.rows, strip_width));
  const Index strips = ceil_div(task.x.cols, strip_width);
  const int warps = 2;
  const Shape shape{ceil_div(task.x.count * strips, warps), warps * warp_size,
                    warps * values_per_warp(padded) * sizeof(Wide<T>)};
  launch(engine, by_strips_kernel<T>, shape, task, strips);
}

#define DECLARE(T) void substitute_by_strips(Engine&, const Substitution<T>&)
SHOAL_INSTANTIATE(DECLARE);

}  // namespace shoal::cuda
