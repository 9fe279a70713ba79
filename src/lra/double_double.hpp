// Numbers of 106 bits, each the unevaluated sum of two doubles (Dekker). A sum is accurate relative to its operands,
// not to its result, which is all that backward stability asks.
#pragma once

#include <cmath>

#include "core/scalar.hpp"

namespace shoal::lowrank {

struct alignas(2 * sizeof(double)) DoubleDouble {
  double high;
  double low;

  DoubleDouble() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): as float widens to double
  constexpr DoubleDouble(double leading, double trailing = 0) : high(leading), low(trailing) {}
  constexpr explicit operator double() const { return high; }
};

constexpr DoubleDouble exact_sum(double a, double b) {
  const double sum = a + b;
  const double part_of_b = sum - a;
  return {sum, (a - (sum - part_of_b)) + (b - part_of_b)};
}

constexpr DoubleDouble renormalized(double large, double small) {
  const double sum = large + small;
  return {sum, small - (sum - large)};
}

/// a b, with parts that may overlap.
SHOAL_PORTABLE inline DoubleDouble raw_product(DoubleDouble a, DoubleDouble b) {
#ifdef __CUDA_ARCH__
  const double product = __dmul_rn(a.high, b.high);  // never fused with a later sum
#else
  const double product = a.high * b.high;
#endif
  return {product, a.low * b.high + (a.high * b.low + std::fma(a.high, b.high, -product))};
}

constexpr DoubleDouble operator-(DoubleDouble a) { return {-a.high, -a.low}; }

constexpr DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble sum = exact_sum(a.high, b.high);
  return renormalized(sum.high, sum.low + (a.low + b.low));
}

constexpr DoubleDouble operator-(DoubleDouble a, DoubleDouble b) { return a + -b; }

SHOAL_PORTABLE inline DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble product = raw_product(a, b);
  return renormalized(product.high, product.low);
}

/// sum + conj(a) b
template <class V>
SHOAL_PORTABLE inline V add_inner_product(V sum, V a, V b) {
  if constexpr (is_complex<V>) {
    return {add_inner_product(add_inner_product(sum.re, a.re, b.re), a.im, b.im),
            add_inner_product(add_inner_product(sum.im, a.re, b.im), -a.im, b.re)};
  } else if constexpr (std::is_same_v<V, DoubleDouble>) {
    return sum + raw_product(a, b);
  } else {
    return sum + a * b;
  }
}

SHOAL_PORTABLE inline double reciprocal(double x) { return 1 / x; }

SHOAL_PORTABLE inline DoubleDouble reciprocal(DoubleDouble x) {
  const double guess = 1 / x.high;
  return renormalized(guess, guess * (1 - x * guess).high);
}

SHOAL_PORTABLE inline double reciprocal_root(double x) {
#ifdef __CUDA_ARCH__
  return rsqrt(x);
#else
  return 1 / std::sqrt(x);
#endif
}

SHOAL_PORTABLE inline DoubleDouble reciprocal_root(DoubleDouble x) {
  const double guess = reciprocal_root(x.high);
  return renormalized(guess, guess / 2 * (1 - x * guess * guess).high);
}

/// V in double-double.
template <class V>
using Extended = typename ScalarTraits<V>::template WithReal<DoubleDouble>;

template <class V>
inline constexpr bool is_extended = std::is_same_v<V, Extended<V>>;

/// The unit roundoff of V's arithmetic.
template <class V>
inline constexpr double resolution = is_extended<V> ? 0x1p-106 : 0x1p-53;

}  // namespace shoal::lowrank
