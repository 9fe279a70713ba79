// Z = Q X on the FP64 tensor cores, eight reflectors at a time: H_0 ... H_7 = I - V T V^H. A slab of a few columns of Z
// stays in registers throughout. It is held transposed, so that each product's result is the next one's left operand.
#include "core/instantiate.hpp"
#include "cuda/eigh/arithmetic.cuh"
#include "cuda/eigh/groups.cuh"
#include "cuda/eigh/stages.hpp"

namespace shoal::cuda::eigen {
namespace {

constexpr int tile = Tridiagonals::tile;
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
  const Index b = item / panels;
  const int panel = static_cast<int>(item % panels);
  const int lane = lane_in_warp();

  Accumulator<V> product;
#pragma unroll 4
  for (int tile_row = panel; tile_row < panels; ++tile_row) {
    const auto pair = Packet<Value<T>, 2>::load(reflectors.tile(b, tile_row, panel) + 2 * lane);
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
  int splits;  ///< warps that share a slab, taking its tiles of rows in turn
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
    const MatrixRef<const double> x = matrix_of(job_.x, b_);
    each_element([&](Tile& part, int half, int side, int i, int j) { part.set(half, side, x(i, j)); });
  }

  __device__ __forceinline__ void store() {
    const MatrixRef<T> z = matrix_of(job_.z, b_);
    const double poison = has_result(job_.info[b_], 0) ? 1 : not_a_number<double>();
    each_element([&](Tile& part, int half, int side, int i, int j) {
      z.set(i, j, static_cast<Value<T>>(part.get(half, side) * poison));
    });
  }

  /// Z -= V T V^H Z. The second product permutes the reflectors so that the third reads V in whole sectors.
  __device__ __forceinline__ void reflect(int panel) {
    const int lane = lane_in_warp();
    const int g = lane / 4;
    const Value<T>* vectors = job_.reflectors.tile(b_, 0, panel);
    const auto factor = Packet<V, 2>::load(job_.factors + (b_ * panels() + panel) * tile_size +
                                           (g / 2 + 4 * (g % 2)) * tile + 2 * (lane % 4));
    Tile sums[2];
    each_tile(vectors, panel, 2 * lane, 1, [&](const Tile& part, int side, V v) {
      sums[side].add_product(part.low[side], part.high[side], conjugate(v));
    });
    Pairs projection{sums[0].low[0] + sums[1].low[0], sums[0].high[0] + sums[1].high[0],
                     sums[0].low[1] + sums[1].low[1], sums[0].high[1] + sums[1].high[1]};
    if (job_.splits > 1) projection = sum_over_splits(projection, panel);

    Tile weights;
    weights.add_product(projection.at[0], projection.at[1], factor.at[0]);
    weights.add_product(projection.at[2], projection.at[3], factor.at[1]);
    each_tile(vectors, panel, lane % 4 * tile + g, tile_size / 2,
              [&](Tile& part, int side, V v) { part.add_product(weights.low[side], weights.high[side], v); });
  }

  /// Asks for the panel's tiles, so that they are on their way while the one before is applied.
  __device__ __forceinline__ void prefetch(int panel) const {
    constexpr int line = 128 / sizeof(T);
    const Value<T>* vectors = job_.reflectors.tile(b_, panel, panel);
    for (int at = (split_ * warp_size + lane_in_warp()) * line; at < (panels() - panel) * tile_size;
         at += job_.splits * warp_size * line) {
      prefetch_to_l2(vectors + at);
    }
  }

  __device__ int panels() const { return job_.reflectors.padded / tile; }

 private:
  using Pairs = Packet<double, 4>;

  __device__ int tile_row(int k) const { return k * job_.splits + split_; }

  /// Calls visit(tile, half, side, i, j) for this lane's elements of Z.
  template <class Visit>
  __device__ __forceinline__ void each_element(Visit visit) {
    const int n = static_cast<int>(job_.z.rows);
#pragma unroll
    for (int k = 0; k < tiles; ++k) {
      Tile::for_each([&](int half, int side) {
        const int i = tile_row(k) * tile + 2 * (lane_in_warp() % 4) + side;
        const int j = first_column_ + lane_in_warp() / 4 + 8 * half;
        if (i < n && j < n) visit(tiles_[k], half, side, i, j);
      });
    }
  }

  /// Calls visit(tile, side, v) for the tiles that a panel reaches, with v at `at + side * step` in the panel's tile.
  template <class Visit>
  __device__ __forceinline__ void each_tile(const Value<T>* vectors, int panel, int at, int step, Visit visit) {
#pragma unroll
    for (int first = 0; first < tiles; first += run) {
      if (tile_row(first + run - 1) < panel || tile_row(first) >= panels()) continue;
      Packet<Value<T>, 2> v[run] = {};
#pragma unroll
      for (int k = 0; k < run; ++k) {
        const int row = tile_row(first + k);
        const Value<T>* from = vectors + (row * tile_size + at);
        if (row < panel || row >= panels()) continue;
        v[k] = step == 1 ? Packet<Value<T>, 2>::load(from) : Packet<Value<T>, 2>{from[0], from[step]};
      }
#pragma unroll
      for (int k = 0; k < 2 * run; ++k) visit(tiles_[first + k / 2], k % 2, static_cast<V>(v[k / 2].at[k % 2]));
    }
  }

  __device__ __forceinline__ Pairs sum_over_splits(Pairs own, int turn) const {
    auto* shares = shared_memory<Packet<double, 2>>() + turn % 2 * job_.splits * 2 * warp_size + lane_in_warp();
    shares[2 * split_ * warp_size] = {own.at[0], own.at[1]};
    shares[(2 * split_ + 1) * warp_size] = {own.at[2], own.at[3]};
    __syncthreads();
    Pairs total{};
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
  slab.load();
#pragma unroll 1
  for (int panel = slab.panels() - 1; panel >= 0; --panel) {
    if (panel > 0) slab.prefetch(panel - 1);
    slab.reflect(panel);
  }
  slab.store();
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
