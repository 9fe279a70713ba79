// Z = Q X on the FP64 tensor cores, eight reflectors at a time: H_0 ... H_7 = I - V T V^H. A slab of a few columns of Z
// stays in registers throughout. It is held transposed, so that each product's result is the next one's left operand.
#include "core/instantiate.hpp"
#include "cuda/common/accumulator.cuh"
#include "cuda/eigh/arithmetic.cuh"
#include "cuda/eigh/groups.cuh"
#include "cuda/eigh/stages.hpp"

namespace shoal::cuda::eigen {
namespace {

constexpr int tile = tile_side;
constexpr int tile_size = tile * tile;
constexpr int independent_warps = 4;  ///< in a block, when no two share their work
constexpr int most_splits = 8;
constexpr int run = 4;  ///< tiles that are skipped together

/// Writes -T for each panel of eight reflectors, in row order. A warp takes a panel.
template <Scalar T>
__global__ void __launch_bounds__(independent_warps* warp_size)
    panel_factors_kernel(Reflectors<T> reflectors, Index count, Value<Wide<T>>* factors) {
  using V = Value<Wide<T>>;
  __shared__ V grams[independent_warps][tile_size];
  const int panels = reflectors.padded / tile;
  const Index item = Index{blockIdx.x} * independent_warps + warp_in_block();
  if (item >= count * panels) return;
  const int panel = static_cast<int>(item % panels);
  const int lane = lane_in_warp();

  Accumulator<V> product;
#pragma unroll 4
  for (int tile_row = panel; tile_row < panels; ++tile_row) {
    const auto pair = Packet<Value<T>, 2>::load(reflectors.vectors + (item * panels + tile_row) * tile_size + 2 * lane);
    for (const Value<T> x : pair.at) product.add_product(real_part(x), -imag_part(x), static_cast<V>(x));
  }
  V* gram = grams[warp_in_block()];
  gram[2 * lane] = product.get(0, 0);
  gram[2 * lane + 1] = product.get(0, 1);
  __syncwarp();
  if (lane >= tile) return;
  V row[tile];
#pragma unroll
  for (int j = 0; j < tile; ++j) {
    V sum = j == lane ? 1 : 0;
#pragma unroll
    for (int k = 0; k < j; ++k) sum = multiply_add(row[k], gram[k * tile + j], sum);
    row[j] = -(sum * static_cast<V>(reflectors.tau[item * tile + j]));
    factors[item * tile_size + lane * tile + j] = row[j];
  }
}

template <Scalar T>
struct Job {
  Reflectors<T> reflectors;
  const Value<Wide<T>>* factors;
  MatrixBatch<const double> x;
  MatrixBatch<T> z;
  const std::int32_t* info;
  int slabs;   ///< in a matrix
  int splits;  ///< warps that share a slab, taking its runs of tiles in turn
};

/// One warp's part of a slab.
template <Scalar T, int tiles>
class Slab {
 public:
  using V = Value<Wide<T>>;
  using Tile = Accumulator<V>;

  __device__ Slab(const Job<T>& job, Index b, int slab, int split)
      : job_(job), b_(b), first_column_(slab * Tile::rows), split_(split) {}

  __device__ __forceinline__ void load() {
    each_element(matrix_of(job_.x, b_),
                 [](Tile& part, int half, int side, const double* x) { part.set(half, side, *x); });
  }

  __device__ __forceinline__ void store(bool valid) {
    each_element(matrix_of(job_.z, b_), [=](Tile& part, int half, int side, T* z) {
      shoal::store(z, valid ? static_cast<Value<T>>(part.get(half, side)) : not_a_number<Value<T>>());
    });
  }

  /// Z -= V T V^H Z. The second product permutes the reflectors so that the third reads V in whole sectors.
  __device__ __forceinline__ void reflect(int panel) {
    const int lane = lane_in_warp();
    const int g = lane / 4;
    const Value<T>* vectors = vectors_of(panel);
    const auto factor = Packet<V, 2>::load(job_.factors + (b_ * panels() + panel) * tile_size +
                                           (g / 2 + 4 * (g % 2)) * tile + 2 * (lane % 4));
    Accumulator<double> sums[2];  // for the two parts of v if it is complex, else for even and odd tiles
    each_tile(vectors, panel, 2 * lane, 1, [&](const Tile& part, int side, int parity, V v) {
      // Adding zero makes a copy, which keeps the compiler from moving the whole slab between the two layouts.
      const double low = part.low[side] + 0.0;
      const double high = part.high[side] + 0.0;
      sums[is_complex<V> ? 0 : parity].add_product(low, high, real_part(v));
      if constexpr (is_complex<V>) sums[1].add_product(low, high, v.im);
    });
    Pairs projection{};
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      projection.at[2 * side] = sums[0].low[side] + (is_complex<V> ? sums[1].high[side] : sums[1].low[side]);
      projection.at[2 * side + 1] = sums[0].high[side] + (is_complex<V> ? -sums[1].low[side] : sums[1].high[side]);
    }
    if (job_.splits > 1) projection = sum_over_splits(projection, panel);

    Tile weights;
    weights.add_product(projection.at[0], projection.at[1], factor.at[0]);
    weights.add_product(projection.at[2], projection.at[3], factor.at[1]);
    each_tile(vectors, panel, lane % 4 * tile + g, tile_size / 2,
              [&](Tile& part, int side, int, V v) { part.add_product(weights.low[side], weights.high[side], v); });
  }

  /// Asks for the panel's tiles, so that they are on their way while the one before is applied.
  __device__ __forceinline__ void prefetch(int panel) const {
    constexpr int line = 128 / sizeof(T);
    const Value<T>* vectors = vectors_of(panel) + panel * tile_size;
    for (int at = (split_ * warp_size + lane_in_warp()) * line; at < (panels() - panel) * tile_size;
         at += job_.splits * warp_size * line) {
      prefetch_to_l2(vectors + at);
    }
  }

  __device__ int panels() const { return job_.reflectors.padded / tile; }

 private:
  using Pairs = Packet<double, 4>;

  __device__ const Value<T>* vectors_of(int panel) const {
    return job_.reflectors.vectors + (b_ * panels() + panel) * panels() * tile_size;
  }

  /// The row, in tiles, of the run that starts with this warp's tile `first`.
  __device__ int run_start(int first) const { return first * job_.splits + split_ * run; }

  /// Calls visit(tile, half, side, address) for this lane's elements of a matrix. The rows are in the order that the
  /// reflectors have, so four lanes reach four adjacent ones.
  template <class Element, class Visit>
  __device__ __forceinline__ void each_element(MatrixRef<Element> matrix, Visit visit) {
    const int n = static_cast<int>(job_.z.rows);
#pragma unroll
    for (int half = 0; half < Tile::rows_per_lane; ++half) {
      const int j = first_column_ + lane_in_warp() / 4 + 8 * half;
#pragma unroll
      for (int first = 0; first < tiles; first += run) {
        const int top = run_start(first) * tile + lane_in_warp() % 4;
        const int rows = j < n ? n - top : 0;
        Element* at = matrix.data + top * matrix.row_step + j * matrix.col_step;
#pragma unroll
        for (int k = 0; k < 2 * run; ++k, at += 4 * matrix.row_step) {
          if (4 * k < rows) visit(tiles_[first + k / 2], half, k % 2, at);
        }
      }
    }
  }

  /// Calls visit(tile, side, parity, v) for the tiles that a panel reaches, with v at `at + side * step` in the panel's
  /// tile. As many are read at once as the registers hold.
  template <class Visit>
  __device__ __forceinline__ void each_tile(const Value<T>* vectors, int panel, int at, int step, Visit visit) {
    constexpr int at_once = sizeof(T) == 16 ? tiles / 2 : tiles;
    using Two = Packet<Value<T>, 2>;
    const auto reached = [&](int row) {
      return static_cast<unsigned>(row - panel) < static_cast<unsigned>(panels() - panel);
    };
#pragma unroll
    for (int batch = 0; batch < tiles; batch += at_once) {
      Two v[at_once] = {};
#pragma unroll
      for (int k = 0; k < at_once; ++k) {
        const int start = run_start(batch + k / run * run);
        const Value<T>* from = vectors + (start * tile_size + at) + k % run * tile_size;
        if (reached(start + k % run)) v[k] = step == 1 ? Two::load(from) : Two{from[0], from[step]};
      }
#pragma unroll
      for (int first = 0; first < at_once; first += run) {
        if (run_start(batch + first) + run <= panel || run_start(batch + first) >= panels()) continue;
#pragma unroll
        for (int k = 0; k < 2 * run; ++k) {
          const int which = first + k % run;
          visit(tiles_[batch + which], k / run, which % 2, static_cast<V>(v[which].at[k / run]));
        }
      }
    }
  }

  __device__ __forceinline__ Pairs sum_over_splits(Pairs own, int turn) const {
    auto* shares = shared_memory<Packet<double, 2>>() + turn % 2 * job_.splits * 2 * warp_size + lane_in_warp();
    shares[2 * split_ * warp_size] = {own.at[0], own.at[1]};
    shares[(2 * split_ + 1) * warp_size] = {own.at[2], own.at[3]};
    __syncthreads();
    Pairs total{};
#pragma unroll 2
    for (int split = 0; split < job_.splits; ++split) {
      const auto first = shares[2 * split * warp_size];
      const auto second = shares[(2 * split + 1) * warp_size];
      total = {total.at[0] + first.at[0], total.at[1] + first.at[1], total.at[2] + second.at[0],
               total.at[3] + second.at[1]};
    }
    return total;
  }

  const Job<T>& job_;
  Index b_;
  int first_column_;
  int split_;
  Tile tiles_[tiles];
};

template <Scalar T, int tiles>
__global__ void __launch_bounds__(most_splits* warp_size, 16 / tiles) back_transform_kernel(Job<T> job) {
  const Index item = job.splits > 1 ? blockIdx.x : Index{blockIdx.x} * independent_warps + warp_in_block();
  if (item >= job.z.count * job.slabs) return;
  Slab<T, tiles> slab(job, item / job.slabs, static_cast<int>(item % job.slabs), job.splits > 1 ? warp_in_block() : 0);
  const bool valid = has_result(job.info[item / job.slabs], 0);
  slab.load();
#pragma unroll 1
  for (int panel = slab.panels() - 1; panel >= 0; --panel) {
    if (panel > 0) slab.prefetch(panel - 1);
    slab.reflect(panel);
  }
  slab.store(valid);
}

}  // namespace

template <Scalar T>
void back_transform(Engine& engine, const EighProblem<T>& problem, Reflectors<T> reflectors,
                    MatrixBatch<const double> x) {
  using V = Value<Wide<T>>;
  const int panels = reflectors.padded / tile;
  const Buffer<V> factors = engine.allocate<V>(problem.count() * panels * tile_size);
  launch(engine, panel_factors_kernel<T>,
         {ceil_div(problem.count() * panels, independent_warps), independent_warps * warp_size}, reflectors,
         problem.count(), factors.get());

  const int tiles = panels <= 8 ? 8 : 16;
  const auto splits = static_cast<int>(ceil_div(panels, tiles));
  const auto slabs = static_cast<int>(ceil_div(problem.order(), Accumulator<V>::rows));
  const Index items = problem.count() * slabs;
  const Shape shape = splits > 1 ? Shape{items, splits * warp_size, sizeof(Packet<double, 4>) * 2 * splits * warp_size}
                                 : Shape{ceil_div(items, independent_warps), independent_warps * warp_size};
  launch(engine, tiles == 8 ? back_transform_kernel<T, 8> : back_transform_kernel<T, 16>, shape,
         Job<T>{reflectors, factors.get(), x, problem.z, problem.info, slabs, splits});
}

#define SHOAL_BACK_TRANSFORM(T) \
  void back_transform(Engine&, const EighProblem<T>&, Reflectors<T>, MatrixBatch<const double>)
SHOAL_INSTANTIATE(SHOAL_BACK_TRANSFORM);

}  // namespace shoal::cuda::eigen
