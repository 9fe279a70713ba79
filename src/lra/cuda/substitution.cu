// Forward substitution with a small triangle, which each block holds in shared memory.
#include "cuda/common/strip.cuh"
#include "lra/backend.hpp"
#include "lra/cuda/exchange.cuh"
#include "lra/instantiate.hpp"

namespace shoal::cuda {
namespace {

using lowrank::is_extended;
using lowrank::most_pivots;
using lowrank::SubstitutionProblem;

template <class V>
constexpr int warps = is_extended<V> ? 16 : 8;

/// upper^H = (I + L) D. Solving with I + L first takes the divisions off the chain of dependent steps.
template <class V>
struct Triangle {
  static constexpr int size = is_extended<V> ? most_pivots<V> : round_up(most_pivots<V>, strip_width);

  V lower[size][is_extended<V> ? size + 1 : strip_pitch(size)];  ///< L by slot, padded with zeros
  Real<V> reciprocals[size];                                     ///< of D

  /// The tensor cores want the rows of each tile in an order of their own.
  __device__ static int slot(int i) {
    if constexpr (is_extended<V>) {
      return i;
    } else {
      return i / strip_width * strip_width + StripTile<V>::operand_slot(i % strip_width);
    }
  }

  __device__ void load(lowrank::View<const V> upper) {
    constexpr int across = most_pivots<double>;
    const int n = static_cast<int>(upper.rows);
    const int k = static_cast<int>(threadIdx.x) % across;
    if (k < size) {
      const Real<V> reciprocal = k < n ? lowrank::reciprocal(real_part(upper(k, k))) : Real<V>{};
      if (threadIdx.x < across) reciprocals[k] = reciprocal;
#pragma unroll
      for (int first = 0; first < size; first += warps<V> * warp_size / across) {
        const int i = first + static_cast<int>(threadIdx.x) / across;
        const V entry = k < i && i < n ? upper.data[i * upper.col_step + k] : V{};
        if (i < size) lower[slot(i)][k] = conjugate(entry) * reciprocal;
      }
    }
    __syncthreads();
  }
};

/// Updates the remaining diagonal for column j, whose squares `lanes` lanes hold between them. A column that is a
/// pivot gets its place among this round's pivots, or -1 if it is an earlier one.
template <int lanes, class V>
__device__ bool account_for(const SubstitutionProblem<V>& problem, Index j, Real<V> squares, int& place) {
  const int lane = lane_in_warp() % lanes;
  place = -1;
#pragma unroll
  for (int first = 0; first < most_pivots<V>; first += lanes) {
    if (first + lane < problem.x.rows && problem.pivots[first + lane] == j) place = first + lane;
  }
  place = group_max<lanes>(place);
  for (int distance = lanes / 2; distance > 0; distance /= 2) squares = add_across(squares, distance);
  const bool is_pivot = lane == 0 && j < problem.x.cols && problem.account_for(j, place >= 0, squares);
  return shuffle(static_cast<int>(is_pivot), 0, lanes) != 0;
}

/// A warp takes 16 columns, as tiles for the tensor cores.
template <class V>
__device__ void solve_strip(const SubstitutionProblem<V>& problem, const Triangle<V>& triangle, Index first_col) {
  using Tile = StripTile<V>;
  constexpr int tiles = Triangle<V>::size / strip_width;
  const lowrank::View<V>& x = problem.x;
  const int n = static_cast<int>(x.rows);
  Tile strip[tiles];
  const auto for_each_in_column = [&](int h, auto visit) {
    V* column = x.data + (first_col + Tile::column(h)) * x.col_step;
    const int rows = first_col + Tile::column(h) < x.cols ? n : 0;
#pragma unroll
    for (int e = 0; e < tiles * Tile::rows_per_lane; ++e) {
      const int i = Tile::row(e);
      visit(strip[e / Tile::rows_per_lane].at[e % Tile::rows_per_lane][h], i, column, i < rows);
    }
  };
  for (int h = 0; h < 2; ++h) {
    for_each_in_column(h, [](V& value, int i, V* column, bool inside) { value = inside ? column[i] : V{}; });
  }
#pragma unroll
  for (int own = 0; own < tiles; ++own) {
    if (own * strip_width >= n) break;
    const auto lower = [&](int slot, int tile, int k) {
      return triangle.lower[own * strip_width + slot][tile * strip_width + k];
    };
#pragma unroll
    for (int earlier = 0; earlier < own; ++earlier) {
      strip[own].add_product([&](int slot, int k) { return -lower(slot, earlier, k); }, strip[earlier]);
    }
    strip[own].template substitute<true, true>(
        [&](int s, int k) { return lower(Tile::operand_slot(Tile::row(s)), own, k); });
  }
#pragma unroll
  for (int h = 0; h < 2; ++h) {
    double squares = 0;
    for_each_in_column(h, [&](V& value, int i, V* /*column*/, bool /*inside*/) {
      value = value * triangle.reciprocals[i];
      squares += squared_modulus(value);
    });
    int place = -1;
    if (problem.pivots != nullptr && account_for<4>(problem, first_col + Tile::column(h), squares, place)) {
      for_each_in_column(
          h, [&](V& value, int i, V* /*column*/, bool /*inside*/) { value = problem.pivot_entry(i, place); });
    }
    for_each_in_column(h, [](V& value, int i, V* column, bool inside) {
      if (inside) column[i] = value;
    });
  }
}

/// In double-double a warp takes one column, and a lane holds its rows `lane` and `lane + 32`.
template <class V>
__device__ void solve_column(const SubstitutionProblem<V>& problem, const Triangle<V>& triangle, Index j) {
  constexpr int slots = ceil_div(most_pivots<V>, warp_size);
  const int n = static_cast<int>(problem.x.rows);
  const auto row = [](int slot) { return slot * warp_size + lane_in_warp(); };
  V* column = problem.x.column(j);
  V x[slots];
  Real<V> squares{};
  for (int slot = 0; slot < slots; ++slot) x[slot] = row(slot) < n ? column[row(slot)] : V{};
#pragma unroll
  for (int slot = 0; slot < slots; ++slot) {
    for (int k = slot * warp_size; k < min(n, (slot + 1) * warp_size); ++k) {
      const V known = -value_of_lane(x[slot], k % warp_size);
#pragma unroll
      for (int later = slot; later < slots; ++later) {
        if (k >= row(later) || row(later) >= n) continue;
        x[later] = lowrank::add_inner_product(x[later], conjugate(triangle.lower[row(later)][k]), known);
      }
    }
    if (row(slot) < n) x[slot] = x[slot] * triangle.reciprocals[row(slot)];
    squares = squares + squared_modulus(x[slot]);
  }
  int place = -1;
  const bool is_pivot = problem.pivots != nullptr && account_for<warp_size>(problem, j, squares, place);
  for (int slot = 0; slot < slots; ++slot) {
    if (row(slot) < n) column[row(slot)] = is_pivot ? problem.pivot_entry(row(slot), place) : x[slot];
  }
}

template <class V>
constexpr int columns_per_warp = is_extended<V> ? 1 : strip_width;

template <class V>
__global__ void __launch_bounds__(warps<V>* warp_size) substitution_kernel(SubstitutionProblem<V> problem) {
  await_turn();
  __shared__ Triangle<V> triangle;
  triangle.load(problem.upper);
  const Index step = Index{gridDim.x} * warps<V> * columns_per_warp<V>;
  // Few columns are spread over all blocks.
  for (Index j = (Index{warp_in_block()} * gridDim.x + blockIdx.x) * columns_per_warp<V>; j < problem.x.cols;
       j += step) {
    if constexpr (is_extended<V>) {
      solve_column(problem, triangle, j);
    } else {
      solve_strip(problem, triangle, j);
    }
  }
}

}  // namespace

template <class V>
void run(Engine& engine, const SubstitutionProblem<V>& problem) {
  const Index items = ceil_div(problem.x.cols, columns_per_warp<V>);
  const Index spread = std::max<Index>(ceil_div(items, warps<V>), std::min<Index>(items, engine.multiprocessors()));
  launch(engine, substitution_kernel<V>,
         early({std::min<Index>(spread, 4 * engine.multiprocessors()), warps<V> * warp_size}), problem);
}

SHOAL_INSTANTIATE_FACTORS(SHOAL_RUN_SUBSTITUTION);

}  // namespace shoal::cuda
