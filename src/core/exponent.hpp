// Scaling by powers of two, which changes no digit.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/scalar.hpp"

namespace shoal {

inline constexpr int exponent_bias = 1023;
inline constexpr int fraction_bits = 52;

/// floor(log2 |x|) for a normal x, and 1024 for Inf and NaN. Zero and the subnormals get -1030: dividing by that
/// power brings every subnormal near 1, and keeps whatever is compared with a zero from vanishing.
SHOAL_PORTABLE inline int exponent_of(double x) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &x, sizeof x);
  const auto field = static_cast<int>((bits >> fraction_bits) & 0x7ff);
  return field == 0 ? -1030 : field - exponent_bias;
}

/// 2^exponent, for |exponent| < 1023.
SHOAL_PORTABLE inline double power_of_two(int exponent) {
  const auto bits = static_cast<std::uint64_t>(exponent + exponent_bias) << fraction_bits;
  double power = 0;
  std::memcpy(&power, &bits, sizeof power);
  return power;
}

/// x 2^exponent in double, for any exponent.
template <class V>
SHOAL_PORTABLE inline Wide<V> scaled(V x, int exponent) {
  const auto wide = static_cast<Wide<V>>(x);
  if (exponent > -exponent_bias && exponent < exponent_bias) return wide * power_of_two(exponent);
  return from_parts<Wide<V>>(std::ldexp(real_part(wide), exponent), std::ldexp(imag_part(wide), exponent));
}

/// Multiplication by 2^exponent, in two steps so that both factors are normal numbers.
template <class R>
class PowerOfTwo {
 public:
  SHOAL_PORTABLE explicit PowerOfTwo(int exponent)
      : first_(static_cast<R>(power_of_two(exponent / 2))),
        second_(static_cast<R>(power_of_two(exponent - exponent / 2))) {}

  template <class V>
  constexpr V operator()(V x) const {
    return x * first_ * second_;
  }

 private:
  R first_;
  R second_;
};

}  // namespace shoal
