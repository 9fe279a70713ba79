// Small pieces that the eigensolver's kernels share.
#pragma once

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

/// `count` adjacent values, aligned so that they move 16 bytes at a time.
template <class V, int count = 16 / sizeof(V)>
struct alignas(count * sizeof(V) < 16 ? count * sizeof(V) : 16) Packet {
  static constexpr int size = count;
  V at[count];

  __device__ __forceinline__ static Packet load(const V* from) { return *reinterpret_cast<const Packet*>(from); }
};

/// H = I - tau v v^H with v = (1, scale x_1, scale x_2, ...), such that H^H x = (beta, 0, 0, ...) with a real beta.
template <class V>
struct Reflector {
  using R = Real<V>;

  V tau = R(0);
  V scale = R(0);
  R beta = 0;

  /// x is a column of a matrix of norm 1 or more, so one whose squares could underflow is as good as zero.
  __device__ __forceinline__ Reflector(V x0, R squared_norm) {
    if (squared_norm < std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon()) return;
    const R inverse_beta = std::copysign(reciprocal_root(squared_norm), -real_part(x0));
    beta = squared_norm * inverse_beta;
    tau = V(1) - x0 * inverse_beta;
    scale = reciprocal(tau) * -inverse_beta;
  }
};

/// With y = A v, H^H A H = A - v w^H - w v^H for this w.
template <class V>
__device__ __forceinline__ V update_vector(V tau, V v, V y, Real<V> v_dot_y) {
  return multiply_add(tau, y, v * (Real<V>(-0.5) * squared_modulus(tau) * v_dot_y));
}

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
