// LAPACK's pivots as a permutation.
#pragma once

#include "core/scalar.hpp"
#include "cuda/getrs/triangular.hpp"

namespace shoal::cuda {

/// Follows one row through the n interchanges. An impossible pivot is skipped, and clears `possible`.
__device__ __forceinline__ int trace_row(const std::int32_t* pivots, int n, int row, bool& possible) {
#pragma unroll 4
  for (int k = 0; k < n; ++k) {
    const auto distance = static_cast<unsigned>(pivots[k]) - static_cast<unsigned>(k + 1);
    const bool valid = distance < static_cast<unsigned>(n - k);
    const int other = valid ? k + static_cast<int>(distance) : k;
    possible = possible && valid;
    if (row == other) {
      row = k;
    } else if (row == k) {
      row = other;
    }
  }
  return row;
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

}  // namespace shoal::cuda
