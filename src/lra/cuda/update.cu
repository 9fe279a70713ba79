// out = base - a^H b, for products that are too small for cuBLAS or are in double-double.
#include "cuda/common/hardware.cuh"
#include "lra/backend.hpp"
#include "lra/cuda/exchange.cuh"
#include "lra/instantiate.hpp"

namespace shoal::cuda {
namespace {

constexpr int threads = 128;

/// A warp's sums for a tile of the output, on the tensor cores.
template <class V>
struct TensorTile {
  static constexpr int rows = 32;
  static constexpr int cols = 16;
  static constexpr int parts = is_complex<V> ? 2 : 1;
  static constexpr int depth = 16 / parts;  ///< rows of a and b in one step: a cache line of each column
  static constexpr int count = rows * cols / warp_size;

  double sums[parts][count] = {};  ///< four for each 16 x 8 fragment

  __device__ static int row(int e, int lane) { return e / 4 % 2 * 16 + e % 4 / 2 * 8 + lane / 4; }
  __device__ static int col(int e, int lane) { return e / 8 * 8 + lane % 4 * 2 + e % 2; }

  __device__ __forceinline__ void add(int part, int fragment, double a0, double a1, double b) {
    double* c = &sums[part][4 * fragment];
    mma_16x8x4(c[0], c[1], c[2], c[3], a0, a1, b);
  }

  /// Adds the products of rows first .. first + depth - 1, as far as `end`. A lane has every eighth column.
  __device__ __forceinline__ void step(const V* const (&columns)[(rows + cols) / 8], int first, int end) {
    V values[depth / 4][(rows + cols) / 8];
#pragma unroll
    for (int s = 0; s < depth / 4; ++s) {
      const int t = first + 4 * s + lane_in_warp() % 4;
#pragma unroll
      for (int c = 0; c < (rows + cols) / 8; ++c) values[s][c] = t < end ? columns[c][t] : V{};
    }
#pragma unroll
    for (const auto& x : values) {
#pragma unroll
      for (int fragment = 0; fragment < count / 4; ++fragment) {
        const V a0 = x[fragment % 2 * 2];
        const V a1 = x[fragment % 2 * 2 + 1];
        const V b = x[rows / 8 + fragment / 2];
        add(0, fragment, real_part(a0), real_part(a1), real_part(b));
        if constexpr (is_complex<V>) {
          add(0, fragment, a0.im, a1.im, b.im);
          add(1, fragment, a0.re, a1.re, b.im);
          add(1, fragment, a0.im, a1.im, -b.re);
        }
      }
    }
  }
};

template <class V>
constexpr int tensor_warps = is_complex<V> ? 4 : 8;

/// A block takes one tile, and its warps share the rows of a and b.
template <class V>
__global__ void __launch_bounds__(tensor_warps<V>* warp_size, 2)
    tensor_update_kernel(lowrank::UpdateProblem<V> problem) {
  await_turn();
  using Tile = TensorTile<V>;
  constexpr int warps = tensor_warps<V>;
  constexpr int mine = Tile::count / warps;
  __shared__ V partial[warps][Tile::count][warp_size];
  const auto& [base, a, b, out] = problem;
  const auto tiles_down = static_cast<unsigned>(ceil_div(out.rows, Tile::rows));
  const Index row = Index{blockIdx.x % tiles_down} * Tile::rows;
  const Index col = Index{blockIdx.x / tiles_down} * Tile::cols;
  const int lane = lane_in_warp();
  const int warp = warp_in_block();

  const V* columns[(Tile::rows + Tile::cols) / 8];
  for (int c = 0; c < Tile::rows / 8; ++c) columns[c] = a.column(min(row + 8 * c + lane / 4, out.rows - 1));
  for (int c = 0; c < Tile::cols / 8; ++c)
    columns[Tile::rows / 8 + c] = b.column(min(col + 8 * c + lane / 4, out.cols - 1));
  V results[mine];
  for (int k = 0; k < mine; ++k) {
    const int e = warp * mine + k;
    results[k] = base(min(row + Tile::row(e, lane), out.rows - 1), min(col + Tile::col(e, lane), out.cols - 1));
  }
  Tile tile;
  const int depth = static_cast<int>(a.rows);
  for (int first = warp * Tile::depth; first < depth; first += warps * Tile::depth) tile.step(columns, first, depth);
  for (int e = 0; e < Tile::count; ++e)
    partial[warp][e][lane] = from_parts<V>(tile.sums[0][e], tile.sums[Tile::parts - 1][e]);
  __syncthreads();
  for (int k = 0; k < mine; ++k) {
    const int e = warp * mine + k;
    for (int other = 0; other < warps; ++other) results[k] -= partial[other][e][lane];
    const Index i = row + Tile::row(e, lane);
    const Index j = col + Tile::col(e, lane);
    if (i < out.rows && j < out.cols) out(i, j) = results[k];
  }
}

/// In double-double, 2^lane_bits lanes share the rows of a and b for one tile, so they read adjacent elements of any
/// chosen column.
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

template <class V>
void update_extended(Engine& engine, const lowrank::UpdateProblem<V>& problem) {
  constexpr int tile = lowrank::UpdateProblem<V>::tile;
  constexpr Index enough_threads = 100'000;  // fixed, so that the order of the sums does not depend on the GPU
  const Index tiles = ceil_div(problem.out.rows, tile) * ceil_div(problem.out.cols, tile);
  int lane_bits = 2;
  while (lane_bits < 5 && (tiles << lane_bits) < enough_threads) ++lane_bits;
  launch(engine, update_kernel<V>, {ceil_div(tiles << lane_bits, threads), threads}, problem, lane_bits);
}

}  // namespace

template <class V>
void run(Engine& engine, const lowrank::UpdateProblem<V>& problem) {
  if constexpr (lowrank::is_extended<V>) {
    update_extended(engine, problem);
  } else {
    const Index tiles =
        ceil_div(problem.out.rows, TensorTile<V>::rows) * ceil_div(problem.out.cols, TensorTile<V>::cols);
    launch(engine, tensor_update_kernel<V>, early({tiles, tensor_warps<V> * warp_size}), problem);
  }
}

SHOAL_INSTANTIATE_FACTORS(SHOAL_RUN_UPDATE);

}  // namespace shoal::cuda
