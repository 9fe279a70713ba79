// Elimination and substitution without BLAS. They are faster than LAPACK on small matrices, and they divide by each
// pivot where OpenBLAS multiplies by a reciprocal that may overflow.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "core/exponent.hpp"
#include "cpu/dense.hpp"
#include "cpu/pack.hpp"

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
      : d_(d), scale_(scale_for(d)), conjugate_(conjugate(d * scale_)), square_(squared_modulus(conjugate_)) {}
  Complex<R> operator()(Complex<R> x) const { return x == d_ ? 1 : x * scale_ * conjugate_ / square_; }

 private:
  static R scale_for(Complex<R> d) {
    constexpr int most = std::numeric_limits<R>::max_exponent - 2;
    return static_cast<R>(power_of_two(-std::clamp(exponent_of(pivot_size(d)), -most, most)));
  }

  Complex<R> d_;
  R scale_;
  Complex<R> conjugate_;
  R square_;
};

/// Columns that are eliminated together, so that the rest of the matrix is read and written that much less often.
inline constexpr int panel_width = 4;

/// Applies the `depth` eliminated columns from k on to columns first .. last - 1, whose rows are already swapped.
template <int depth, class T>
void update(T* a, Index n, Index k, Index first, Index last) {
  const T* const panel = a + k * n;
  for (Index j = first; j < last; ++j) {
    T* const target = a + j * n;
    std::array<Value<T>, depth> factors;
    for (int p = 0; p < depth; ++p) {
      Value<T> u = load(target + k + p);
      for (int q = 0; q < p; ++q) u = multiply_add(load(panel + q * n + k + p), factors[q], u);
      store(target + k + p, u);
      factors[p] = -u;
    }
    Index i = k + depth;
    for (; i + Pack<T>::size <= n; i += Pack<T>::size) {
      Pack<T> sum;
      sum.read(target + i);
      for (int p = 0; p < depth; ++p) sum.add_multiple(panel + p * n + i, factors[p]);
      sum.write(target + i);
    }
    for (; i < n; ++i) {
      Value<T> sum = load(target + i);
      for (int p = 0; p < depth; ++p) sum = multiply_add(load(panel + p * n + i), factors[p], sum);
      store(target + i, sum);
    }
  }
}

/// Swaps the largest element of column k to the diagonal and divides the rest by it. Returns its row.
template <class T>
Index pivot(T* a, Index n, Index k) {
  T* const column = a + k * n;
  Index row = k;
  Real<T> largest = pivot_size(load(column + k));
  for (Index i = k + 1; i < n; ++i) {
    const Real<T> size = pivot_size(load(column + i));
    row = size > largest ? i : row;
    largest = std::max(largest, size);
  }
  if (largest == 0) return row;
  for (Index j = 0; j < n; ++j) std::swap(a[k + j * n], a[row + j * n]);
  const Divisor<Value<T>> divide(load(column + k));
  for (Index i = k + 1; i < n; ++i) store(column + i, divide(load(column + i)));
  return row;
}

template <class T>
void eliminate_panels(T* a, Index n, std::int32_t* pivots) {
  for (Index left = 0; left < n; left += panel_width) {
    const Index right = std::min(n, left + panel_width);
    for (Index k = left; k < right; ++k) {
      pivots[k] = static_cast<std::int32_t>(pivot(a, n, k) + 1);
      if (k + 1 < right) update<1>(a, n, k, k + 1, right);
    }
    if (right < n) update<panel_width>(a, n, left, right, n);
  }
}

/// P A = L U as LAPACK's getrf leaves it, for a packed matrix in column order.
template <class T>
SHOAL_VECTORISED void eliminate(T* a, Index n, std::int32_t* pivots) {
  // With a constant order, the loops unroll.
  if (n == 2) return eliminate_panels(a, 2, pivots);
  if (n == 3) return eliminate_panels(a, 3, pivots);
  if (n == 4) return eliminate_panels(a, 4, pivots);
  eliminate_panels(a, n, pivots);
}

/// Finishes row i of a triangular solve: subtracts rows begin .. end - 1, and divides unless the diagonal is unit.
template <int width, class T>
void substitute_row(const Dense<const T>& t, bool unit, Index i, Index begin, Index end, T* x) {
  T* const row = x + i * width;
  if constexpr (width == 1) {
    Value<T> sum = load(row);
    for (Index k = begin; k < end; ++k) sum = multiply_add(load(x + k), -t(i, k), sum);
    store(row, sum);
  } else {
    constexpr int size = Pack<T>::size;
    std::array<Pack<T>, width / size> sums;
    for (int p = 0; p < width / size; ++p) sums[p].read(row + p * size);
    for (Index k = begin; k < end; ++k) {
      const Value<T> factor = -t(i, k);
      for (int p = 0; p < width / size; ++p) sums[p].add_multiple(x + k * width + p * size, factor);
    }
    for (int p = 0; p < width / size; ++p) sums[p].write(row + p * size);
  }
  if (unit) return;
  const Divisor<Value<T>> divide(t(i, i));
  for (int j = 0; j < width; ++j) store(row + j, divide(load(row + j)));
}

/// Solves with the lower triangle of `t`, then with the upper one; one of the two has a unit diagonal. `x` is n rows
/// of `width` right-hand sides: one, or whole packs.
template <int width, class T>
SHOAL_VECTORISED void substitute(Dense<const T> t, bool unit_lower, T* x) {
  const Index n = t.rows;
  // Leading zeros stay zero, which spares an inverse a third of this work.
  const Index first = (std::find_if(x, x + n * width, [](T z) { return z != T(0); }) - x) / width;
  for (Index i = first; i < n; ++i) substitute_row<width>(t, unit_lower, i, first, i, x);
  for (Index i = n - 1; i >= 0; --i) substitute_row<width>(t, !unit_lower, i, i + 1, n, x);
}

}  // namespace shoal::cpu
