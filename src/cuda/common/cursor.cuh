// Reads the operands of a product from shared memory, a step of the sum at a time.
#pragma once

#include <limits>

#include "core/scalar.hpp"

namespace shoal::cuda {

inline constexpr int sign_bit = std::numeric_limits<int>::min();

/// Flips the sign if `mask` is sign_bit. Integer instructions leave the FP64 units to the products.
__device__ __forceinline__ float flipped(float x, int mask) { return __int_as_float(__float_as_int(x) ^ mask); }
__device__ __forceinline__ double flipped(double x, int mask) {
  return __hiloint2double(__double2hiint(x) ^ mask, __double2loint(x));
}

template <class V>
__device__ __forceinline__ V with_sign(V x, int mask) {
  return from_parts<V>(real_part(x), flipped(imag_part(x), mask));
}

/// A thread's way along `count` rows of A or columns of B. Those beyond the edge repeat the last one.
template <class V, int count>
struct Cursor {
  const V* places[count];

  __device__ __forceinline__ Cursor(const V* origin, int step, int first, int gap, int end) {
#pragma unroll
    for (int i = 0; i < count; ++i) places[i] = origin + min(first + i * gap, end - 1) * step;
  }

  /// Zeros, unless `inside`.
  __device__ __forceinline__ void next(V (&values)[count], int advance, bool inside, int sign = 0) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      values[i] = inside ? with_sign(*places[i], sign) : V(0);
      places[i] += advance;
    }
  }
};

}  // namespace shoal::cuda
