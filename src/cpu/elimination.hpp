// Elimination and substitution without BLAS. They are faster than LAPACK on small matrices, and they divide by each
// pivot where OpenBLAS multiplies by a reciprocal that may overflow.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "core/exponent.hpp"
#include "cpu/dense.hpp"

namespace shoal::cpu {

/// Divides by d, so that d / d is exactly 1 and nothing overflows unless the quotient nearly does.
template <class V>
struct Divisor {
  explicit Divisor(V d) : d_(d) {}
  V operator()(V x) const { return x / d_; }

 private:
  V d_;
};

template <class R>
struct Divisor<Complex<R>> {
  explicit Divisor(Complex<R> d)
      : scale_(scale_for(d)), conjugate_(conjugate(d * scale_)), square_(squared_modulus(conjugate_)) {}
  Complex<R> operator()(Complex<R> x) const { return x * scale_ * conjugate_ / square_; }

 private:
  static R scale_for(Complex<R> d) {
    constexpr int most = std::numeric_limits<R>::max_exponent - 2;
    return static_cast<R>(power_of_two(-std::clamp(exponent_of(pivot_size(d)), -most, most)));
  }

  R scale_;
  Complex<R> conjugate_;
  R square_;
};

/// P A = L U as LAPACK's getf2 leaves it, for a packed matrix in column order.
template <class T>
void eliminate(T* a, Index n, std::int32_t* pivots) {
  for (Index k = 0; k < n; ++k) {
    T* const column = a + k * n;
    Index row = k;
    Real<T> largest = pivot_size(load(column + k));
    for (Index i = k + 1; i < n; ++i) {
      const Real<T> size = pivot_size(load(column + i));
      row = size > largest ? i : row;
      largest = std::max(largest, size);
    }
    pivots[k] = static_cast<std::int32_t>(row + 1);
    if (largest == 0) continue;
    for (Index j = 0; j < n; ++j) std::swap(a[k + j * n], a[row + j * n]);
    const Divisor<Value<T>> divide(load(column + k));
    for (Index i = k + 1; i < n; ++i) store(column + i, divide(load(column + i)));
    for (Index j = k + 1; j < n; ++j) {
      T* const target = a + j * n;
      const Value<T> factor = -load(target + k);
#pragma omp simd
      for (Index i = k + 1; i < n; ++i) store(target + i, multiply_add(load(column + i), factor, load(target + i)));
    }
  }
}

/// `width` right-hand sides, as one row of them.
template <class T, int width>
using Row = std::array<Value<T>, width>;

/// Finishes row i of a triangular solve: subtracts rows begin .. end - 1, and divides unless the diagonal is unit.
template <class T, int width>
void substitute_row(MatrixRef<const T> t, bool unit, Index i, Index begin, Index end, Row<T, width>* x) {
  Row<T, width> row = x[i];
  for (Index k = begin; k < end; ++k) {
    const Value<T> factor = -t(i, k);
    for (int j = 0; j < width; ++j) row[j] = multiply_add(x[k][j], factor, row[j]);
  }
  if (!unit) std::ranges::transform(row, row.begin(), Divisor<Value<T>>(t(i, i)));
  x[i] = row;
}

/// Solves with the lower triangle of `t`, then with the upper one. One of the two has a unit diagonal.
template <class T, int width>
void substitute(MatrixRef<const T> t, Index n, bool unit_lower, Row<T, width>* x) {
  Index first = 0;  // leading zeros stay zero, which spares an inverse a third of this work
  while (first < n && x[first] == Row<T, width>{}) ++first;
  for (Index i = first; i < n; ++i) substitute_row<T, width>(t, unit_lower, i, first, i, x);
  for (Index i = n - 1; i >= 0; --i) substitute_row<T, width>(t, !unit_lower, i, i + 1, n, x);
}

}  // namespace shoal::cpu
