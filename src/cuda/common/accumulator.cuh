// Sums of products on the FP64 tensor cores.
#pragma once

#include "core/scalar.hpp"
#include "cuda/common/cursor.cuh"
#include "cuda/common/hardware.cuh"

namespace shoal::cuda {

/// A warp's result of the FP64 tensor cores: 16 x 8 real numbers or 8 x 8 complex ones. With g = lane / 4 and
/// t = lane % 4, a lane holds columns 2t and 2t + 1: `low` of row g and `high` of row g + 8, or the two parts of row g.
template <class V>
struct Accumulator {
  static constexpr int rows = is_complex<V> ? 8 : 16;
  static constexpr int rows_per_lane = rows / 8;

  double low[2] = {};
  double high[2] = {};

  /// Adds A B, where the lane gives column t of A in the same two halves, and B(t, g).
  __device__ __forceinline__ void add_product(double a_low, double a_high, V b) {
    mma_16x8x4(low[0], low[1], high[0], high[1], a_low, a_high, real_part(b));
    if constexpr (is_complex<V>) mma_16x8x4(low[0], low[1], high[0], high[1], flipped(a_high, sign_bit), a_low, b.im);
  }

  /// The same from the lane's elements of A.
  __device__ __forceinline__ void add_product(const V (&a)[rows_per_lane], V b) {
    add_product(real_part(a[0]), is_complex<V> ? imag_part(a[0]) : real_part(a[rows_per_lane - 1]), b);
  }

  /// The element in row g + 8 half and column 2t + side.
  [[nodiscard]] __device__ __forceinline__ V get(int half, int side) const {
    return from_parts<V>(half == 0 ? low[side] : high[side], high[side]);
  }

  __device__ __forceinline__ void set(int half, int side, V x) {
    (half == 0 ? low : high)[side] = real_part(x);
    if constexpr (is_complex<V>) high[side] = x.im;
  }

  /// Calls visit(half, side) for each of the lane's elements.
  template <class Visit>
  __device__ __forceinline__ static void for_each(Visit visit) {
#pragma unroll
    for (int half = 0; half < rows_per_lane; ++half) {
      visit(half, 0);
      visit(half, 1);
    }
  }
};

}  // namespace shoal::cuda
