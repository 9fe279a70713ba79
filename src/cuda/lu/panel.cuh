// Eliminates a panel of columns with a row in each thread's registers. Rows never move: each keeps its `position`, the
// place that LAPACK's interchanges would have given it.
#pragma once

#include "cuda/lu/elimination.hpp"
#include "cuda/lu/pivot_search.cuh"

namespace shoal::cuda {

template <class V, int width>
struct PanelRow {
  V entry[width];
  int position;          ///< no_position for a thread without a row
  int swapped_with = 0;  ///< once the row is a pivot's: where it stood before, which is LAPACK's pivot index
  V pivot = V(1);

  /// Whether this row gave one of the pivots first .. first + columns - 1.
  [[nodiscard]] __device__ bool is_pivot(int first, int columns) const {
    return position >= first && position < first + columns;
  }

  /// This row's factor of the determinant.
  [[nodiscard]] __device__ V signed_pivot() const { return swapped_with == position ? pivot : -pivot; }

  /// Eliminates the first `columns` entries, which are columns first, first + 1, ... of the matrix. LU leaves L and U.
  /// Gauss-Jordan leaves the columns of the whole row operation that belong to the pivot rows, in the *last* entries.
  template <Method method, class Search>
  __device__ __forceinline__ void eliminate(int first, int columns, Search& search) {
    if constexpr (method == Method::lu) {
      factor(first, columns, search);
    } else {
      invert(first, columns, search);
    }
  }

  /// Calls visit(j, value) for each of the `columns` results.
  template <Method method, class Visit>
  __device__ __forceinline__ void for_each_result(int columns, Visit visit) const {
    const int shift = method == Method::lu ? 0 : width - columns;
#pragma unroll
    for (int e = 0; e < width; ++e) {
      if (method == Method::lu ? e < columns : e >= shift) visit(e - shift, entry[e]);
    }
  }

 private:
  /// Chooses pivot k from entry `column`, and exchanges its position with that of row k.
  template <class Search>
  __device__ __forceinline__ const PivotRow<V, width>& choose(int k, int column, Search& search) {
    Real<V> size = real_part(entry[column]);  // the search ignores its sign
    if constexpr (is_complex<V>) size = pivot_size(entry[column]);
    const Candidate<Real<V>> candidate{size, position >= k ? position : no_position};
    const auto& chosen = search.find(candidate, [&](PivotRow<V, width>& row) {
      constexpr int per_store = sizeof(V) < 16 ? 16 / sizeof(V) : 1;
#pragma unroll
      for (int j = 0; j < width; ++j) {
        if (j >= column / per_store * per_store) row.entry[j] = entry[j];
      }
      row.position = position;
    });
    if (position == chosen.position) {
      swapped_with = position;
      pivot = entry[column];
      position = k;
    } else if (position == k) {
      position = chosen.position;
    }
    return chosen;
  }

  template <class Search>
  __device__ __forceinline__ void factor(int first, int columns, Search& search) {
#pragma unroll
    for (int c = 0; c < width; ++c) {
      if (c == columns) return;
      const auto& chosen = choose(first + c, c, search);
      const V divisor = chosen.entry[c];
      if (position <= first + c) continue;
      entry[c] = divisor == V(0) ? V(0) : Divisor<V>(divisor).multiplier(entry[c]);
#pragma unroll
      for (int j = 0; j < width; ++j) {
        if (j > c) entry[j] = multiply_add(-entry[c], chosen.entry[j], entry[j]);
      }
    }
  }

  /// Each step rotates the entries by one, so all steps are the same code. A pivot row is divided only at the end.
  template <class Search>
  __device__ __forceinline__ void invert(int first, int columns, Search& search) {
#pragma unroll 1
    for (int k = first; k < first + columns; ++k) {
      const auto& chosen = choose(k, 0, search);
      const V quotient = Divisor<V>(chosen.entry[0]).multiplier(entry[0]);
      const V factor = position == k ? V(0) : -quotient;
#pragma unroll
      for (int j = 1; j < width; ++j) entry[j - 1] = multiply_add(factor, chosen.entry[j], entry[j]);
      entry[width - 1] = position == k ? V(1) : factor;
    }
    if (!is_pivot(first, columns)) return;
    const V inverse = Divisor<V>(pivot).multiplier(V(1));
#pragma unroll
    for (int j = 0; j < width; ++j) entry[j] = entry[j] * inverse;
  }
};

}  // namespace shoal::cuda
