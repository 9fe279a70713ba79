// Division by one value many times, without branches, for any finite divisor: subnormal, huge or complex.
#pragma once

#include "core/scalar.hpp"
#include "cuda/common/hardware.cuh"

namespace shoal::cuda {

/// The sign-free top 32 bits, which order values by size up to their last bits, with NaN above all.
__device__ __forceinline__ int leading_bits(double x) { return __double2hiint(x) & 0x7fffffff; }
__device__ __forceinline__ int leading_bits(float x) { return __float_as_int(x) & 0x7fffffff; }

/// All bits but the sign.
__device__ __forceinline__ long long magnitude_bits(double x) { return __double_as_longlong(x) & 0x7fffffffffffffff; }
__device__ __forceinline__ int magnitude_bits(float x) { return leading_bits(x); }

/// The power of two that brings x nearest to [1, 2), of those that are normal and have a normal reciprocal.
template <class V>
__device__ __forceinline__ Real<V> unit_scale(V x) {
  int bits = leading_bits(real_part(x));
  if constexpr (is_complex<V>) bits = max(bits, leading_bits(x.im));
  if constexpr (std::is_same_v<Real<V>, double>) {
    return __hiloint2double(0x7fe00000 - min(max(bits & 0x7ff00000, 0x00100000), 0x7fd00000), 0);
  } else {
    return __int_as_float(0x7f000000 - min(max(bits & 0x7f800000, 0x00800000), 0x7e800000));
  }
}

/// 1 / x to the last bit or so, for x well inside the normal range. NaN for 0 and infinity.
__device__ __forceinline__ double reciprocal(double x) {
  const double guess = rough_reciprocal(x);
  const double error = fma(-x, guess, 1.0);
  return fma(guess, fma(error, error, error), guess);
}

__device__ __forceinline__ float reciprocal(float x) {
  const float guess = rough_reciprocal(x);
  return fmaf(guess, fmaf(-x, guess, 1), guess);
}

template <class R>
__device__ __forceinline__ Complex<R> reciprocal(Complex<R> z) {
  return conjugate(z) * reciprocal(squared_modulus(z));
}

/// |x| to 12 digits or to float's own, without branches: for norms, where hypot would cost as much as the elimination.
template <class V>
__device__ __forceinline__ Real<V> quick_modulus(V x) {
  using R = Real<V>;
  if constexpr (!is_complex<V>) {
    return std::fabs(x);
  } else {
    constexpr R least = std::numeric_limits<R>::min();
    const R scale = unit_scale(x);
    const V scaled = x * scale;
    const R square = std::fma(scaled.re, scaled.re, std::fma(scaled.im, scaled.im, least));
    if constexpr (std::is_same_v<R, double>) {
      const double guess = rough_reciprocal_root(square);
      const double root = square * guess;
      return fma(fma(-root, root, square), 0.5 * guess, root) * __hiloint2double(0x7fe00000 - __double2hiint(scale), 0);
    } else {
      return square * rsqrtf(square) * __int_as_float(0x7f000000 - __float_as_int(scale));
    }
  }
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
