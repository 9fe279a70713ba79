// Scalar arithmetic that compiles for the host and for the GPU.
#pragma once

#include <cmath>
#include <limits>

#include "shoal/types.hpp"

#ifdef __CUDACC__
#define SHOAL_PORTABLE __host__ __device__
#else
#define SHOAL_PORTABLE
#endif

namespace shoal {

/// A complex number in registers. Memory holds std::complex, whose arithmetic does not compile for the GPU.
template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re;
  R im;

  Complex() = default;
  constexpr Complex(R real, R imag = 0) : re(real), im(imag) {}  // NOLINT(google-explicit-constructor): as std::complex
  template <class Other>
  constexpr explicit Complex(Complex<Other> z) : re(static_cast<R>(z.re)), im(static_cast<R>(z.im)) {}

  friend constexpr Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend constexpr Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend constexpr Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend constexpr Complex operator*(Complex a, R b) { return {a.re * b, a.im * b}; }
  friend constexpr Complex operator*(R a, Complex b) { return b * a; }
  friend constexpr Complex operator/(Complex a, R b) { return {a.re / b, a.im / b}; }
  friend constexpr Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend constexpr bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  constexpr Complex& operator+=(Complex b) { return *this = *this + b; }
  constexpr Complex& operator-=(Complex b) { return *this = *this - b; }
  constexpr Complex& operator*=(Complex b) { return *this = *this * b; }
};

template <class Part>
struct ScalarTraits<Complex<Part>> {
  using Real = Part;
  template <class R>
  using WithReal = Complex<R>;
};

/// The register type of the stored type T.
template <class T>
using Value = std::conditional_t<is_complex<std::remove_const_t<T>>, Complex<Real<std::remove_const_t<T>>>,
                                 std::remove_const_t<T>>;

/// Double for float, and float for double.
template <class T>
using OtherPrecision = std::conditional_t<std::is_same_v<Real<T>, float>, Wide<T>, Narrow<T>>;

template <class T>
inline constexpr double unit_roundoff = std::numeric_limits<Real<T>>::epsilon() / 2;

template <class T>
SHOAL_PORTABLE inline Value<T> load(const T* from) {
#ifndef __CUDA_ARCH__  // host memory need not be aligned to a whole complex number
  if constexpr (is_complex<T>) {
    const auto* parts = reinterpret_cast<const Real<T>*>(from);
    return {parts[0], parts[1]};
  }
#endif
  return *reinterpret_cast<const Value<T>*>(from);
}

template <class T>
SHOAL_PORTABLE inline void store(T* to, Value<T> value) {
#ifndef __CUDA_ARCH__
  if constexpr (is_complex<T>) {
    auto* parts = reinterpret_cast<Real<T>*>(to);
    parts[0] = value.re;
    parts[1] = value.im;
    return;
  }
#endif
  *reinterpret_cast<Value<T>*>(to) = value;
}

template <class V>
constexpr Real<V> real_part(V x) {
  if constexpr (is_complex<V>) {
    return x.re;
  } else {
    return x;
  }
}

template <class V>
constexpr Real<V> imag_part([[maybe_unused]] V x) {
  if constexpr (is_complex<V>) {
    return x.im;
  } else {
    return 0;
  }
}

/// The value re + i im; a real type drops im.
template <class V>
constexpr V from_parts(Real<V> re, [[maybe_unused]] Real<V> im) {
  if constexpr (is_complex<V>) {
    return {re, im};
  } else {
    return re;
  }
}

template <class V>
constexpr V conjugate(V x) {
  return from_parts<V>(real_part(x), -imag_part(x));
}

template <class V>
constexpr V not_a_number() {
  constexpr auto nan = std::numeric_limits<Real<V>>::quiet_NaN();
  return from_parts<V>(nan, nan);
}

template <class V>
SHOAL_PORTABLE inline bool is_finite(V x) {
  constexpr auto largest = std::numeric_limits<Real<V>>::max();
  return std::fabs(real_part(x)) <= largest && std::fabs(imag_part(x)) <= largest;
}

/// |x|^2
template <class V>
constexpr Real<V> squared_modulus(V x) {
  if constexpr (is_complex<V>) {
    return x.re * x.re + x.im * x.im;
  } else {
    return x * x;
  }
}

/// |x|, without overflow or underflow on the way.
template <class V>
SHOAL_PORTABLE inline Real<V> modulus(V x) {
  if constexpr (is_complex<V>) {
    return std::hypot(x.re, x.im);
  } else {
    return std::fabs(x);
  }
}

/// |x| in double, and quicker than `modulus` wherever the square is safe.
template <class V>
SHOAL_PORTABLE inline double magnitude(V x) {
  if constexpr (is_complex<V>) {
    const Complex<double> z(x);
    const double square = squared_modulus(z);
    const bool safe = std::is_same_v<Real<V>, float> || (square > 0x1p-960 && square < 0x1p1000) || z == Complex(0.0);
    return safe ? std::sqrt(square) : modulus(z);
  } else {
    return std::fabs(x);
  }
}

/// |re| + |im|: the size by which LAPACK chooses pivots.
template <class V>
SHOAL_PORTABLE inline Real<V> pivot_size(V x) {
  if constexpr (is_complex<V>) {
    return std::fabs(x.re) + std::fabs(x.im);
  } else {
    return std::fabs(x);
  }
}

/// a b + c, in a form that contracts to fused multiply-adds.
template <class V>
constexpr V multiply_add(V a, V b, V c) {
  if constexpr (is_complex<V>) {
    return {a.re * b.re + (c.re - a.im * b.im), a.re * b.im + (c.im + a.im * b.re)};
  } else {
    return a * b + c;
  }
}

/// The larger of a and b, or NaN if either is.
template <class R>
constexpr R max_or_nan(R a, R b) {
  return a > b || a != a ? a : b;  // NOLINT(misc-redundant-expression): the test for NaN
}

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return ceil_div(a, multiple) * multiple; }

}  // namespace shoal
