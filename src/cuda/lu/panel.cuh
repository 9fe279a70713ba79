// Eliminates a panel of columns with whole rows in each thread's registers. Rows never move: each keeps its `position`,
// the place that LAPACK's interchanges would have given it.
#pragma once

#include "cuda/lu/elimination.hpp"
#include "cuda/lu/pivot_search.cuh"

namespace shoal::cuda {

/// Entries beyond the matrix, and whole rows beyond it, must be zero.
template <class V, int width>
struct PanelRow {
  V entry[width];
  int position;          ///< no_position for a row beyond the matrix
  int swapped_with = 0;  ///< once the row is a pivot's: where it stood before, which is LAPACK's pivot index
  V pivot = V(1);

  /// Whether this row gave one of the pivots first .. first + columns - 1.
  [[nodiscard]] __device__ bool is_pivot(int first, int columns) const {
    return position >= first && position < first + columns;
  }

  /// This row's factor of the determinant.
  [[nodiscard]] __device__ V signed_pivot() const { return swapped_with == position ? pivot : -pivot; }

  /// This and Tally::lift loop by index: with a range-for in both, nvcc 13.0 moves the rows to local memory.
  template <class Factor>
  __device__ __forceinline__ void scale(Factor factor) {
#pragma unroll
    for (int j = 0; j < width; ++j) entry[j] = entry[j] * factor;
  }

  /// Gauss-Jordan leaves its results in the last entries. This brings them to the first.
  __device__ __forceinline__ void align(int columns) {
#pragma unroll 1
    for (int turn = columns; turn < width; ++turn) {
#pragma unroll
      for (int j = 1; j < width; ++j) entry[j - 1] = entry[j];
      entry[width - 1] = V(0);
    }
  }
};

/// Chooses pivot k from entry `column`, and exchanges its position with that of row k. The last `spent` entries are
/// of no interest.
template <int spent = 0, class V, int width, int count, class Search>
__device__ __forceinline__ const PivotRow<V, width>& choose_pivot(PanelRow<V, width> (&rows)[count], int k, int column,
                                                                  Search& search) {
  __builtin_assume(k >= 0);
  Candidate<Real<V>> candidates[count];
#pragma unroll
  for (int r = 0; r < count; ++r) {
    const V value = rows[r].entry[column];
    candidates[r] = {is_complex<V> ? pivot_size(value) : real_part(value),
                     rows[r].position >= k ? rows[r].position : no_position};
  }
  const auto& chosen = search.find(candidates, column, [&](int r, PivotRow<V, width>& to) {
    constexpr int per_store = sizeof(V) < 16 ? 16 / sizeof(V) : 1;
#pragma unroll
    for (int j = 0; j < width - spent; ++j) {
      if (j >= column / per_store * per_store) to.entry[j] = rows[r].entry[j];
    }
    to.position = candidates[r].position;
  });
  const int from = chosen.position;
#pragma unroll
  for (PanelRow<V, width>& row : rows) {
    const bool wins = row.position == from;
    row.swapped_with = wins ? from : row.swapped_with;
    row.pivot = wins ? row.entry[column] : row.pivot;
    row.position = wins ? k : row.position == k ? from : row.position;
  }
  return chosen;
}

/// Turns entry `column` of the rows below pivot k into their multipliers, which are also their `factors`.
template <class V, int width, int count>
__device__ __forceinline__ void find_multipliers(PanelRow<V, width> (&rows)[count], int k, int column, V pivot,
                                                 V (&factors)[count]) {
  const Divisor<V> divisor(pivot == V(0) ? V(1) : pivot);  // below a zero pivot, all is zero
#pragma unroll
  for (int r = 0; r < count; ++r) {
    const V multiplier = divisor.multiplier(rows[r].entry[column]);
    const bool below = rows[r].position > k;
    rows[r].entry[column] = below ? multiplier : rows[r].entry[column];
    factors[r] = below ? multiplier : V(0);
  }
}

/// Subtracts multiples of the pivot row from the first `live` entries, and drops the first.
template <int live, class V, int width, int count>
__device__ __forceinline__ void subtract_and_shift(PanelRow<V, width> (&rows)[count], const V (&factors)[count],
                                                   const PivotRow<V, width>& chosen) {
#pragma unroll
  for (int j = 1; j < live; ++j) {
    const V above = chosen[j];
#pragma unroll
    for (int r = 0; r < count; ++r) rows[r].entry[j - 1] = multiply_add(-factors[r], above, rows[r].entry[j]);
  }
}

/// Leaves L and U. It may take a few steps past the matrix's last column, which change no row of the matrix.
template <class V, int width, int count, class Search>
__device__ __forceinline__ void factor_panel(PanelRow<V, width> (&rows)[count], int first, int columns,
                                             Search& search) {
#pragma unroll
  for (int c = 0; c < width; ++c) {
    if (c % 2 == 0 && c >= columns) return;
    const auto& chosen = choose_pivot(rows, first + c, c, search);
    if (c + 1 == count && std::is_same_v<Search, ThreadSearch<V, width>>) return;  // no row is left below
    V factors[count];
    find_multipliers(rows, first + c, c, chosen[c], factors);
#pragma unroll
    for (int j = 0; j < width; ++j) {
      if (j <= c) continue;
      const V above = chosen[j];
#pragma unroll
      for (int r = 0; r < count; ++r) rows[r].entry[j] = multiply_add(-factors[r], above, rows[r].entry[j]);
    }
  }
}

/// The same from column k of a whole matrix of order n, in loops that fit the instruction cache. Each step hands its
/// finished column to keep(r, k, value) and moves the other entries down by one. Every `stride` steps, a shorter loop
/// takes over.
template <int stride, int spent = 0, class V, int width, int count, class Search, class Keep>
__device__ __forceinline__ void factor_in_loops(PanelRow<V, width> (&rows)[count], int k, int n, Search& search,
                                                Keep keep) {
  constexpr int live = width - spent;
#pragma unroll 1
  for (; n - k > live - stride; ++k) {
    const auto& chosen = choose_pivot<spent>(rows, k, 0, search);
    V factors[count];
    find_multipliers(rows, k, 0, chosen[0], factors);
#pragma unroll
    for (int r = 0; r < count; ++r) keep(r, k, rows[r].entry[0]);
    subtract_and_shift<live>(rows, factors, chosen);
  }
  if constexpr (live > stride) factor_in_loops<stride, spent + stride>(rows, k, n, search, keep);
}

/// Leaves the columns of the whole row operation that belong to the pivot rows. Each step rotates the entries by one,
/// so all steps are the same code. A pivot row is divided only at the end.
template <class V, int width, int count, class Search>
__device__ __forceinline__ void invert_panel(PanelRow<V, width> (&rows)[count], int first, int columns,
                                             Search& search) {
#pragma unroll 1
  for (int k = first; k < first + columns; ++k) {
    const auto& chosen = choose_pivot(rows, k, 0, search);
    const Divisor<V> divisor(chosen[0]);
    V factors[count];
#pragma unroll
    for (int r = 0; r < count; ++r) factors[r] = divisor.multiplier(rows[r].position == k ? V(0) : rows[r].entry[0]);
    subtract_and_shift<width>(rows, factors, chosen);
#pragma unroll
    for (int r = 0; r < count; ++r) rows[r].entry[width - 1] = rows[r].position == k ? V(1) : -factors[r];
  }
#pragma unroll
  for (PanelRow<V, width>& row : rows) {
    if (row.is_pivot(first, columns)) row.scale(Divisor<V>(row.pivot).multiplier(V(1)));
  }
}

template <Method method>
__device__ __forceinline__ int searches_in_panel(int columns) {
  return method == Method::lu ? columns + columns % 2 : columns;
}

/// Eliminates the first `columns` entries, which are columns first, first + 1, ... of the matrix.
template <Method method, class Rows, class Search>
__device__ __forceinline__ void eliminate_panel(Rows& rows, int first, int columns, Search& search) {
  if constexpr (method == Method::lu) {
    factor_panel(rows, first, columns, search);
  } else {
    invert_panel(rows, first, columns, search);
  }
}

}  // namespace shoal::cuda
