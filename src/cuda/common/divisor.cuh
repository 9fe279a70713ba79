// Division by one value many times, without branches, for any finite divisor: subnormal, huge or complex.
#pragma once

#include "core/scalar.hpp"
#include "cuda/common/hardware.cuh"

namespace shoal::cuda {

/// The sign-free top 32 bits, which order values by size up to their last bits, with NaN above all.
__device__ __forceinline__ int leading_bits(double x) { return __double2hiint(x) & 0x7fffffff; }
__device__ __forceinline__ int leading_bits(float x) { return __float_as_int(x) & 0x7fffffff; }

/// The normal power of two that brings x nearest to [1, 2).
template <class V>
__device__ __forceinline__ Real<V> unit_scale(V x) {
  int bits = leading_bits(real_part(x));
  if constexpr (is_complex<V>) bits = max(bits, leading_bits(x.im));
  if constexpr (std::is_same_v<Real<V>, double>) {
    return __hiloint2double(max(0x7fe00000 - (bits & 0x7ff00000), 0x00100000), 0);
  } else {
    return __int_as_float(max(0x7f000000 - (bits & 0x7f800000), 0x00800000));
  }
}

/// 1 / x to the last bit or so, for x well inside the normal range. NaN for 0 and infinity.
__device__ __forceinline__ double reciprocal(double x) {
  const double guess = rough_reciprocal(x);
  const double error = fma(-x, guess, 1.0);
  return fma(guess, fma(error, error, error), guess);
}

__device__ __forceinline__ float reciprocal(float x) {
  const float guess = __fdividef(1, x);
  return fmaf(guess, fmaf(-x, guess, 1), guess);
}

template <class R>
__device__ __forceinline__ Complex<R> reciprocal(Complex<R> z) {
  return conjugate(z) * reciprocal(squared_modulus(z));
}

/// Every quotient by zero or by a non-finite value is NaN.
template <class V>
class Divisor {
 public:
  Divisor() = default;
  __device__ explicit Divisor(V value)
      : scale_(unit_scale(value)), scaled_(value * scale_), inverse_(reciprocal(scaled_)) {}

  [[nodiscard]] __device__ V divide(V x) const { return (x * scale_) * inverse_; }

  /// As divide, but exactly 1 for the divisor itself, so that equal rows cancel to an exactly zero pivot.
  [[nodiscard]] __device__ V multiplier(V x) const {
    x = x * scale_;
    const V quotient = x * inverse_;
    if constexpr (is_complex<V>) {
      return x == scaled_ ? V(1) : quotient;
    } else {
      return std::fma(std::fma(-quotient, scaled_, x), inverse_, quotient);
    }
  }

 private:
  Real<V> scale_;
  V scaled_;
  V inverse_;
};

}  // namespace shoal::cuda
