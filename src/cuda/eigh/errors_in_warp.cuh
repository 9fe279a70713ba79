// |AZ - ZW|_F and |Z^H Z - I|_F of one small matrix by one warp, on the FP64 tensor cores. The operands come straight
// from the cache, where the survey of the matrix has just left them.
#pragma once

#include "core/eigen.hpp"
#include "cuda/common/lanes.cuh"
#include "cuda/eigh/arithmetic.cuh"

namespace shoal::cuda::eigen {

/// For up to `most_pairs` pairs. Every lane gets the result.
template <int most_pairs, Scalar T>
__device__ __forceinline__ EigenErrors measure_in_warp(const Eigenpairs<T>& pairs, Index b, EigenSurvey survey) {
  using V = Value<Wide<T>>;
  using Tile = Accumulator<V>;
  constexpr int across = most_pairs / 8;
  const int n = pairs.order();
  const int m = pairs.pairs();
  const int g = lane_in_warp() / 4;
  const int t = lane_in_warp() % 4;
  const PowerOfTwo<double> to_unit(-survey.exponent);
  const auto a = [&, hermitian = pairs.matrix(b)](int i, int k) {
    if (i >= n || k >= n) return V(0);
    return to_unit(survey.exact ? static_cast<V>(hermitian.stored(i, k)) : hermitian.template at<V>(i, k));
  };
  const auto z = [&, stored = matrix_of(pairs.z, b)](int i, int j) {
    return i < n && j < m ? static_cast<V>(stored(i, j)) : V(0);
  };
  const auto add_product = [](Tile& tile, const V(&left)[Tile::rows_per_lane], V right) {
    tile.add_product(real_part(left[0]), is_complex<V> ? imag_part(left[0]) : real_part(left[Tile::rows_per_lane - 1]),
                     right);
  };

  EigenErrors errors;
#pragma unroll 1
  for (int top = 0; top < n; top += Tile::rows) {
    Tile products[across];
    Tile grams[across];
    double squares[Tile::rows_per_lane] = {};
#pragma unroll 2
    for (int k = t; k - t < n; k += 4) {
      V of_a[Tile::rows_per_lane];
      V of_adjoint[Tile::rows_per_lane];
#pragma unroll
      for (int half = 0; half < Tile::rows_per_lane; ++half) {
        of_a[half] = a(top + 8 * half + g, k);
        of_adjoint[half] = conjugate(z(k, top + 8 * half + g));
        squares[half] += squared_modulus(of_a[half]);
      }
      V right[across];
#pragma unroll
      for (int tile = 0; tile < across; ++tile) right[tile] = z(k, 8 * tile + g);
#pragma unroll
      for (int tile = 0; tile < across; ++tile) {
        if (8 * tile >= m) break;
        add_product(products[tile], of_a, right[tile]);
        if (8 * tile >= top) add_product(grams[tile], of_adjoint, right[tile]);
      }
    }
    for (const double share : squares) errors.column = std::fmax(errors.column, group_sum<4>(share));
#pragma unroll
    for (int tile = 0; tile < across; ++tile) {
      Tile::for_each([&](int half, int side) {
        const int i = top + 8 * half + g;
        const int j = 8 * tile + 2 * t + side;
        if (i >= n || j >= m) return;
        const double value = to_unit(static_cast<double>(pairs.w.vector(b)[j]));
        errors.residual += squared_modulus(products[tile].get(half, side) - z(i, j) * value);
        const double departure = squared_modulus(grams[tile].get(half, side) - V(i == j ? 1 : 0));
        if (i <= j) errors.departure += i == j ? departure : 2 * departure;
      });
    }
  }
  return {group_sum<warp_size>(errors.residual), group_sum<warp_size>(errors.departure),
          group_max<warp_size>(errors.column)};
}

}  // namespace shoal::cuda::eigen
