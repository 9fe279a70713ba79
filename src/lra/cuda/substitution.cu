// Forward substitution with a small triangle: a warp takes a column, and a lane holds its rows `lane` and `lane + 32`.
#include "lra/backend.hpp"
#include "lra/cuda/exchange.cuh"
#include "lra/instantiate.hpp"

namespace shoal::cuda {
namespace {

using lowrank::most_pivots;

constexpr int warps = 16;

template <class V>
constexpr int slots = (most_pivots<V> + warp_size - 1) / warp_size;

/// The strict upper triangle with each row divided by its diagonal entry, which takes the divisions off the chain of
/// dependent steps.
template <class V>
struct UnitTriangle {
  V rows[most_pivots<V>][most_pivots<V> + 1];
  Real<V> reciprocals[most_pivots<V>];

  __device__ void load(lowrank::View<const V> upper) {
    const int n = static_cast<int>(upper.rows);
    const int t = static_cast<int>(threadIdx.x) % most_pivots<double>;
    constexpr int step = warps * warp_size / most_pivots<double>;
    if (t < n) {
      const Real<V> reciprocal = lowrank::reciprocal(real_part(upper(t, t)));
      if (threadIdx.x == t) reciprocals[t] = reciprocal;
#pragma unroll
      for (int first = 0; first < most_pivots<V>; first += step) {
        const int i = first + static_cast<int>(threadIdx.x) / most_pivots<double>;
        if (t < i && i < n) rows[t][i] = upper.data[i * upper.col_step + t] * reciprocal;
      }
    }
    __syncthreads();
  }

  __device__ void solve(int n, V (&x)[slots<V>]) const {
    const int lane = lane_in_warp();
#pragma unroll
    for (int slot = 0; slot < slots<V>; ++slot) {
#pragma unroll 4
      for (int t = slot * warp_size; t < min(n, (slot + 1) * warp_size); ++t) {
        const V known = -value_of_lane(x[slot], t % warp_size);
#pragma unroll
        for (int later = slot; later < slots<V>; ++later) {
          const int i = later * warp_size + lane;
          if (t < i && i < n) x[later] = lowrank::add_inner_product(x[later], rows[t][i], known);
        }
      }
      if (slot * warp_size + lane < n) x[slot] = x[slot] * reciprocals[slot * warp_size + lane];
    }
  }
};

/// Updates the remaining diagonal for column j, and replaces x if that is a pivot's.
template <class V>
__device__ void account_for(const lowrank::SubstitutionProblem<V>& problem, Index j, V (&x)[slots<V>]) {
  const Real<V> before = problem.remaining[j];
  Real<V> squares{};
  int place = -1;
  for (int slot = 0; slot < slots<V>; ++slot) {
    const int i = slot * warp_size + lane_in_warp();
    if (i < problem.x.rows && problem.pivots[i] == j) place = i;
    squares = squares + squared_modulus(x[slot]);
  }
  place = group_max<warp_size>(place);
  for (int distance = warp_size / 2; distance > 0; distance /= 2) squares = add_across(squares, distance);
  const bool is_pivot = place >= 0 || static_cast<double>(before) == lowrank::taken;
  __syncwarp();
  if (lane_in_warp() == 0) problem.remaining[j] = is_pivot ? lowrank::taken : problem.reduced(before, squares);
  if (!is_pivot) return;
  for (int slot = 0; slot < slots<V>; ++slot) {
    const int i = slot * warp_size + lane_in_warp();
    x[slot] = i <= place ? problem.upper(i, place) : V{};
  }
}

template <class V>
__global__ void __launch_bounds__(warps* warp_size) substitution_kernel(lowrank::SubstitutionProblem<V> problem) {
  __shared__ UnitTriangle<V> triangle;
  triangle.load(problem.upper);
  const int n = static_cast<int>(problem.x.rows);
  for (Index j = Index{blockIdx.x} * warps + warp_in_block(); j < problem.x.cols; j += Index{gridDim.x} * warps) {
    V* mine = &problem.x(0, j) + lane_in_warp();
    V x[slots<V>];
    for (int slot = 0; slot < slots<V>; ++slot)
      x[slot] = slot * warp_size + lane_in_warp() < n ? mine[slot * warp_size] : V{};
    triangle.solve(n, x);
    if (problem.pivots != nullptr) account_for(problem, j, x);
    for (int slot = 0; slot < slots<V>; ++slot) {
      if (slot * warp_size + lane_in_warp() < n) mine[slot * warp_size] = x[slot];
    }
  }
}

}  // namespace

template <class V>
void run(Engine& engine, const lowrank::SubstitutionProblem<V>& problem) {
  const Index blocks = std::min<Index>(ceil_div(problem.x.cols, warps), 4 * engine.multiprocessors());
  launch(engine, substitution_kernel<V>, {blocks, warps * warp_size}, problem);
}

SHOAL_INSTANTIATE_FACTORS(SHOAL_RUN_SUBSTITUTION);

}  // namespace shoal::cuda
