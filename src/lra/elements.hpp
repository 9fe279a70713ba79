// Element-wise work on views: copies between types, fills and reductions of columns.
#pragma once

#include "core/random.hpp"
#include "lra/view.hpp"

namespace shoal::lowrank {

struct Transform {
  double scale = 1;  ///< a power of two
  bool conjugate = false;
};

inline constexpr Transform conjugated{.conjugate = true};

/// Converts each element. A real `to` takes the real part.
template <class From, class To>
void copy_elements(Engine& engine, View<const From> from, View<To> to, Transform transform);

template <class From, class To>
void copy(Engine& engine, const View<From>& from, const View<To>& to, Transform transform = {}) {
  copy_elements<std::remove_const_t<From>, To>(engine, from, to, transform);
}

/// A copy in column order.
template <class V>
Matrix<std::remove_const_t<V>> gather(Engine& engine, const View<V>& from, Transform transform = {}) {
  Matrix<std::remove_const_t<V>> to(engine, from.rows, from.cols);
  copy(engine, from, to, transform);
  return to;
}

/// Zeros, with `diagonal` on the diagonal.
template <class V>
void clear(Engine& engine, View<V> to, int diagonal = 0);

template <class V>
Matrix<V> zeros(Engine& engine, Index rows, Index cols = 1) {
  Matrix<V> matrix(engine, rows, cols);
  clear(engine, matrix.view());
  return matrix;
}

/// Independent real numbers from the standard normal distribution.
template <class V>
void fill_gaussian(Engine& engine, View<V> to, RandomStream random);

/// Fills the lower triangle of a Hermitian matrix from the upper one.
template <class V>
void mirror(Engine& engine, View<V> matrix);

/// Adds each column's squared norm to its element of `sums`.
template <class V>
void add_column_squares(Engine& engine, View<const V> matrix, double* sums);

void add_column_sums(Engine& engine, View<const double> matrix, double* sums);

/// Raises each element of `maxima` to the largest real or imaginary part in its column; NaN counts as infinite.
/// The same pass adds the squared norms to `squares`, if that is given.
template <class V>
void raise_column_maxima(Engine& engine, View<const V> matrix, double* maxima, double* squares = nullptr);

}  // namespace shoal::lowrank
