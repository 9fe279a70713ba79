// Cholesky with pivoting of the candidates' block, in one thread block with one barrier for each pivot.
#include "cuda/common/hardware.cuh"
#include "lra/backend.hpp"
#include "lra/cuda/exchange.cuh"
#include "lra/instantiate.hpp"

namespace shoal::cuda {
namespace {

using lowrank::most_candidates;
using lowrank::most_pivots;

constexpr int lanes = 4;  // share a candidate's inner products
constexpr int threads = lanes * most_candidates;

/// Between the factor's columns in shared memory, padded against bank conflicts.
template <class V>
constexpr int pitch = most_pivots<V> + (sizeof(V) > 16 ? 1 : 4);

/// The diagonal as the next step sees it. A key is a score with the candidate's number in its low bits, or zero.
template <class R>
struct Ballot {
  uint4 keys[warp_size];
  R entries[most_candidates];

  __device__ void cast(int i, R entry, double threshold, double unit) {
    const auto size = static_cast<double>(entry);
    const unsigned score = __float_as_uint(static_cast<float>(size * unit)) & ~(most_candidates - 1U);
    reinterpret_cast<unsigned*>(keys)[i] = size >= threshold && size > 0 ? score | i : 0;
    entries[i] = entry;
  }

  /// The best candidate, or -1. Each warp finds it for itself.
  [[nodiscard]] __device__ int winner() const {
    const uint4 four = keys[lane_in_warp()];
    const unsigned best = group_max<warp_size>(max(max(four.x, four.y), max(four.z, four.w)));
    return best == 0 ? -1 : static_cast<int>(best % most_candidates);
  }
};

template <class V>
__global__ void __launch_bounds__(threads) factor_kernel(lowrank::FactorProblem<V> problem) {
  using R = Real<V>;
  __shared__ Ballot<R> ballots[2];
  __shared__ Index columns[most_candidates];
  __shared__ int order[most_pivots<V>];
  V* r = shared_memory<V>();
  const auto& [block, candidates, remaining, rule, round] = problem;
  const int size = static_cast<int>(block.rows);
  const int i = static_cast<int>(threadIdx.x) / lanes;
  const int lane = static_cast<int>(threadIdx.x) % lanes;
  const V* entries = &block(i < size ? i : 0, 0);
  const Index column = i < size ? candidates[i] : -1;
  const double threshold = rule.threshold(round->outcome);
  const double unit = rule.weight(i) / round->outcome.now.largest;
  R diagonal = i < size ? problem.first_diagonal(i) : R{};
  if (lane == 0) columns[i] = column;

  int t = 0;
  for (; t < min(rule.most, size); ++t) {
    Ballot<R>& ballot = ballots[t % 2];
    if (lane == 0) ballot.cast(i, diagonal, threshold, unit);
    __syncthreads();
    const int p = rule.given ? t : ballot.winner();
    if (p < 0) break;
    const V entry = conjugate(entries[p * block.col_step]);
    const R pivot = ballot.entries[p];
    const R scale = lowrank::reciprocal_root(pivot);
    V sum{};
#pragma unroll 4
    for (int k = lane; k < t; k += lanes)
      sum = lowrank::add_inner_product(sum, r[p * pitch<V> + k], r[i * pitch<V> + k]);
    sum = add_across(add_across(sum, 1), 2);
    const V value = i == p ? V(pivot * scale) : (entry - sum) * scale;
    diagonal = column == columns[p] ? R{} : diagonal - squared_modulus(value);
    if (lane == 0) r[i * pitch<V> + t] = value;
    if (threadIdx.x == 0) order[t] = p;
  }
  __syncthreads();

  const lowrank::View<V> triangle = lowrank::Round<V>::triangle(round, t);
  for (int j = warp_in_block(); j < t; j += threads / warp_size) {
    for (int k = lane_in_warp(); k <= j; k += warp_size) triangle(k, j) = r[order[j] * pitch<V> + k];
  }
  if (lane == 0 && i < t) {
    round->outcome.pivots[i] = columns[order[i]];
    if (problem.breaks_at(i, squared_modulus(r[order[i] * pitch<V> + i]))) atomicOr(&round->outcome.broken, 1);
  }
  if (threadIdx.x == 0) round->outcome.count = t;
}

}  // namespace

template <class V>
void run(Engine& engine, const lowrank::FactorProblem<V>& problem) {
  launch(engine, factor_kernel<V>, {1, threads, most_candidates * pitch<V> * sizeof(V)}, problem);
}

SHOAL_INSTANTIATE_FACTORS(SHOAL_RUN_FACTOR);

}  // namespace shoal::cuda
