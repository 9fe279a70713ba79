// What every substitution kernel does to right-hand sides on their way in and out.
#pragma once

#include "core/matrix_ref.hpp"
#include "cuda/getrs/triangular.hpp"

namespace shoal::cuda {

/// One matrix's right-hand sides and solutions.
template <class T>
struct Sides {
  MatrixRef<const T> b;
  MatrixRef<T> x;
  Index columns;  ///< 0 for a group that only keeps step with its warp
};

/// Pivot k of n, counting from 0. An impossible one becomes k, and clears `possible`.
__device__ __forceinline__ int checked_pivot(const std::int32_t* pivots, int k, int n, bool& possible) {
  if (k >= n) return k;
  const std::int32_t pivot = pivots[k];
  const bool valid = pivot > k && pivot <= n;
  possible = possible && valid;
  return valid ? pivot - 1 : k;
}

/// Undoes the interchanges first + count - 1 down to `first` for the row that ends in place i and now stands in `row`.
/// `pivots` holds these, checked, from a 16-byte boundary, and count is a multiple of 4. A row comes to its place at
/// step i. Before that it can only have been moved down, from the place k of an earlier step.
__device__ __forceinline__ int trace_back(const int* pivots, int first, int count, int i, int row) {
#pragma unroll 8
  for (int base = count - 4; base >= 0; base -= 4) {
    const int4 four = *reinterpret_cast<const int4*>(pivots + base);
    const int each[] = {four.x, four.y, four.z, four.w};
#pragma unroll
    for (int e = 3; e >= 0; --e) row = each[e] == row && first + base + e < i ? first + base + e : row;
  }
  return row;
}

/// For threads that share a matrix, and `sync` as their barrier. Fills `table`, n entries, with the row to fetch for
/// each row that is stored: of B for interchanges before the sweeps, of the solution for those after. `scratch` is as
/// long, rounded up to 4. Returns whether this thread's pivots were possible.
template <class Sync>
__device__ __forceinline__ bool tabulate_interchanges(const std::int32_t* pivots, int n, Interchange when, int rank,
                                                      int size, Sync sync, int* scratch, int* table) {
  bool possible = true;
  const int padded = (n + 3) & -4;
  for (int k = rank; k < padded; k += size) scratch[k] = checked_pivot(pivots, k, n, possible);
  sync();
  for (int i = rank; i < n; i += size) {
    const int source = trace_back(scratch, 0, min(padded, (i | 31) + 1), i, scratch[i]);
    table[when == Interchange::before ? i : source] = when == Interchange::before ? source : i;
  }
  sync();
  return possible;
}

template <class V>
__device__ __forceinline__ V conjugate_if(bool wanted, V x) {
  return wanted ? conjugate(x) : x;
}

/// A sweep without interchanges is part of a larger one, so its B is no input: what is wrong there has overflowed.
__device__ __forceinline__ std::int32_t troubles_of(const Sweeps& sweeps, bool b_finite, bool x_finite) {
  const bool b_is_input = sweeps.interchange != Interchange::none;
  return (b_finite || !b_is_input ? 0 : trouble::input) | (x_finite ? 0 : trouble::result);
}

template <class T>
__device__ __forceinline__ void raise_troubles(const Substitution<T>& task, Index b, std::int32_t troubles) {
  if (troubles != 0 && task.troubles != nullptr) atomicOr(task.troubles + b, troubles);
}

}  // namespace shoal::cuda
