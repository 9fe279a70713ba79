// Small pieces that the eigensolver's kernels share.
#pragma once

#include "core/tridiagonal.hpp"
#include "cuda/common/divisor.cuh"

namespace shoal::cuda::eigen {

/// 1 / sqrt(x) to the last bit or so, for a normal x.
__device__ __forceinline__ double reciprocal_root(double x) {
  const double guess = rough_reciprocal_root(x);
  const double error = fma(-x * guess, guess, 1.0);
  return fma(guess * error, fma(0.375, error, 0.5), guess);
}

__device__ __forceinline__ float reciprocal_root(float x) {
  const float guess = rough_reciprocal_root(x);
  return fmaf(0.5F * guess, fmaf(-x * guess, guess, 1), guess);
}

struct QuickMath {
  template <class V>
  __device__ __forceinline__ static V reciprocal(V x) {
    return cuda::reciprocal(x);
  }
  template <class R>
  __device__ __forceinline__ static R reciprocal_root(R x) {
    return eigen::reciprocal_root(x);
  }
};

template <class V>
using Reflector = shoal::Reflector<V, QuickMath>;

/// `count` adjacent values, aligned so that they move 16 bytes at a time.
template <class V, int count = 16 / sizeof(V)>
struct alignas(count * sizeof(V) < 16 ? count * sizeof(V) : 16) Packet {
  static constexpr int size = count;
  V at[count];

  __device__ __forceinline__ static Packet load(const V* from) { return *reinterpret_cast<const Packet*>(from); }
};

/// The real part of conj(a) b.
template <class V>
__device__ __forceinline__ Real<V> real_dot(V a, V b) {
  return real_part(conjugate(a) * b);
}

/// The place of element `own` among `count` in ascending order. Equal ones keep their order.
template <class Key>
__device__ __forceinline__ int place_in_order(int own, int count, Key key) {
  const auto mine = key(own);
  int place = 0;
#pragma unroll 4
  for (int k = 0; k < count; ++k) {
    const auto other = key(k);
    place += static_cast<int>((other < mine) | ((other == mine) & (k < own)));
  }
  return place;
}

}  // namespace shoal::cuda::eigen
