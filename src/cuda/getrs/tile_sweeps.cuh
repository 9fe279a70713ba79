// Substitution through factors that fit in one group's tile.
#pragma once

#include "cuda/common/divisor.cuh"
#include "cuda/common/group_tile.cuh"
#include "cuda/getrs/interchanges.cuh"

namespace shoal::cuda {

/// Each lane holds the rows of one right-hand side that are dealt to it.
template <bool lower, class V, int width, int lanes, int rounds>
__device__ __forceinline__ void sweep_across_lanes(const GroupTile<V, width, lanes>& m, int n, bool unit,
                                                   V (&x)[rounds]) {
  Divisor<V> diagonal[rounds];
#pragma unroll
  for (int r = 0; r < rounds; ++r) diagonal[r] = Divisor<V>(unit || m.line(r) >= n ? V(1) : m(m.line(r), m.line(r)));
#pragma unroll
  for (int step = 0; step < width - 1; ++step) {
    const int k = lower ? step : width - 1 - step;
    const int own = k / lanes;
    const V known = shuffle(diagonal[own].divide(x[own]), k % lanes, lanes);
#pragma unroll
    for (int r = 0; r < rounds; ++r) {
      if (lower ? r < own : r > own) continue;
      const V updated = multiply_add(-m(m.readable_line(r), k), known, x[r]);
      x[r] = r != own || (lower ? m.line(r) > k : m.line(r) < k) ? updated : x[r];
    }
  }
#pragma unroll
  for (int r = 0; r < rounds; ++r) x[r] = diagonal[r].divide(x[r]);
}

/// Solves for one column. Row i of the factors belongs to row sources[i] of the matrix. Returns the lane's trouble
/// bits.
template <class T, int width, int lanes>
__device__ __forceinline__ std::int32_t solve_across_lanes(const GroupTile<Value<T>, width, lanes>& m, int n,
                                                           const Sweeps& sweeps, const int* sources,
                                                           const Sides<T>& sides, Index column) {
  using V = Value<T>;
  constexpr int rounds = GroupTile<V, width, lanes>::rounds;
  const auto is_real = [&](int r) { return m.line(r) < n && column < sides.columns; };
  const auto row = [&](int r, Interchange when) { return sweeps.interchange == when ? sources[m.line(r)] : m.line(r); };
  FiniteWatch<Real<T>> b_watch;
  FiniteWatch<Real<T>> x_watch;
  V x[rounds];
#pragma unroll
  for (int r = 0; r < rounds; ++r) {
    x[r] =
        conjugate_if(sweeps.conjugate, b_watch.see(is_real(r) ? sides.b(row(r, Interchange::before), column) : V(0)));
  }
  if (sweeps.lower) sweep_across_lanes<true>(m, n, sweeps.unit_lower, x);
  if (sweeps.upper) sweep_across_lanes<false>(m, n, !sweeps.unit_lower, x);
  __syncwarp();  // x may be b
#pragma unroll
  for (int r = 0; r < rounds; ++r) {
    if (is_real(r)) sides.x.set(row(r, Interchange::after), column, conjugate_if(sweeps.conjugate, x_watch.see(x[r])));
  }
  return troubles_of(sweeps, b_watch.all_finite(), x_watch.all_finite());
}

/// Each lane holds a whole right-hand side. `diagonal` is that of the triangle that has one.
template <bool lower, class V, int width, int lanes>
__device__ __forceinline__ void sweep_within_lanes(const GroupTile<V, width, lanes>& m, const Divisor<V>* diagonal,
                                                   bool unit, V (&x)[width]) {
#pragma unroll
  for (int step = 0; step < width; ++step) {
    const int k = lower ? step : width - 1 - step;
    if (!unit) x[k] = diagonal[k].divide(x[k]);
#pragma unroll
    for (int i = 0; i < width; ++i) {
      if (lower ? i > k : i < k) x[i] = multiply_add(-m(i, k), x[k], x[i]);
    }
  }
}

}  // namespace shoal::cuda
