// Cholesky with pivoting of the candidates' block, in one thread block with one barrier for each pivot.
#include "cuda/common/hardware.cuh"
#include "lra/backend.hpp"
#include "lra/cuda/exchange.cuh"
#include "lra/instantiate.hpp"

namespace shoal::cuda {
namespace {

using lowrank::most_candidates;
using lowrank::most_pivots;

/// Share a candidate's inner products.
template <class V>
constexpr int lanes = sizeof(V) == 8 ? 2 : 4;

/// What one load from shared memory brings.
template <class V>
struct alignas(std::max<std::size_t>(16, alignof(V))) Pack {
  static constexpr int size = sizeof(V) == 8 ? 2 : 1;
  V values[size];
};

/// Between the factor's columns in shared memory, padded against bank conflicts.
template <class V>
constexpr int pitch = most_pivots<V> + (sizeof(V) > 16 ? 1 : 4);

/// a^H b over the first `count` entries, shared by a candidate's lanes. Zeros follow them, so the loop has no tail.
template <class V>
__device__ __forceinline__ V inner_product(const V* a, const V* b, int count, int lane) {
  constexpr int packs = sizeof(V) == 8 ? 4 : 32 / sizeof(V);
  constexpr int step = lanes<V> * Pack<V>::size;
  static_assert(most_pivots<V> % (packs * step) == 0);
  V sums[Pack<V>::size] = {};
#pragma unroll 1
  for (int first = 0; first < count; first += packs * step) {
    Pack<V> left[packs];
    Pack<V> right[packs];
    for (int k = 0; k < packs; ++k) {
      left[k] = reinterpret_cast<const Pack<V>*>(a + first + k * step)[lane];
      right[k] = reinterpret_cast<const Pack<V>*>(b + first + k * step)[lane];
    }
    for (int k = 0; k < packs; ++k) {
      for (int e = 0; e < Pack<V>::size; ++e) {
        sums[e] = lowrank::add_inner_product(sums[e], left[k].values[e], right[k].values[e]);
      }
    }
  }
  V sum = Pack<V>::size == 1 ? sums[0] : sums[0] + sums[Pack<V>::size - 1];
  for (int distance = 1; distance < lanes<V>; distance *= 2) sum = add_across(sum, distance);
  return sum;
}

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
  [[nodiscard]] __device__ int winner(int lane) const {
    const uint4 four = keys[lane];
    const unsigned best = group_max<warp_size>(max(max(four.x, four.y), max(four.z, four.w)));
    return best == 0 ? -1 : static_cast<int>(best % most_candidates);
  }
};

template <class V>
struct Workspace {
  V r[most_candidates][pitch<V>];  ///< each candidate's column of the factor, above the diagonal
  Ballot<Real<V>> ballots[2];
  Real<V> roots[most_pivots<V>];  ///< the factor's diagonal
  int order[most_pivots<V>];

  __device__ void report(const lowrank::FactorProblem<V>& problem, int count) const {
    lowrank::Outcome& outcome = problem.round->outcome;
    const int t = static_cast<int>(threadIdx.x);
    if (t == 0) outcome.count = count;
    if (t < count) {
      outcome.pivots[t] = problem.candidates[order[t]];
      if (problem.breaks_at(t, roots[t] * roots[t])) atomicOr(&outcome.broken, 1);
    }
    const lowrank::View<V> triangle = lowrank::Round<V>::triangle(problem.round, count);
#pragma unroll 4
    for (int e = t; e < count * most_pivots<V>; e += lanes<V> * most_candidates) {
      const int j = e / most_pivots<V>;
      const int k = e % most_pivots<V>;
      triangle(k, j) = k == j ? V(roots[j]) : r[order[j]][k];
    }
  }
};

template <class V>
__global__ void __launch_bounds__(lanes<V>* most_candidates, 1) factor_kernel(lowrank::FactorProblem<V> problem) {
  await_turn();
  using R = Real<V>;
  Workspace<V>& shared = *shared_memory<Workspace<V>>();
  const lowrank::PivotRule& rule = problem.rule;
  const int size = static_cast<int>(problem.block.rows);
  const int i = static_cast<int>(threadIdx.x) / lanes<V>;
  const int lane = static_cast<int>(threadIdx.x) % lanes<V>;
  const V* entries = problem.block.data + min(i, size - 1);
  const double threshold = rule.threshold(problem.round->outcome);
  const double unit = rule.weight(i) / problem.round->outcome.now.largest;
  R diagonal = i < size ? problem.first_diagonal(i) : R{};
  V* column = shared.r[i];
  for (int k = lane; k < most_pivots<V>; k += lanes<V>) column[k] = V{};

  int t = 0;
  for (; t < min(rule.most, size); ++t) {
    Ballot<R>& ballot = shared.ballots[t % 2];
    if (lane == 0) ballot.cast(i, diagonal, threshold, unit);
    __syncthreads();
    const int p = rule.given ? t : ballot.winner(lane_in_warp());
    if (p < 0) break;
    const V entry = conjugate(entries[p * size]);
    const R pivot = ballot.entries[p];
    const R scale = lowrank::reciprocal_root(pivot);
    const V value = (entry - inner_product(shared.r[p], column, t, lane)) * scale;
    diagonal = i == p ? R{} : diagonal - squared_modulus(value);
    __syncwarp();
    if (lane == 0 && i != p) column[t] = value;
    if (lane == 0 && i == p) {
      shared.roots[t] = pivot * scale;
      shared.order[t] = p;
    }
  }
  __syncthreads();
  shared.report(problem, t);
}

}  // namespace

template <class V>
void run(Engine& engine, const lowrank::FactorProblem<V>& problem) {
  launch(engine, factor_kernel<V>, early({1, lanes<V> * most_candidates, sizeof(Workspace<V>)}), problem);
}

SHOAL_INSTANTIATE_FACTORS(SHOAL_RUN_FACTOR);

}  // namespace shoal::cuda
