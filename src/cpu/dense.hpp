// Loops over one matrix in host memory.
#pragma once

#include <algorithm>

#include "core/matrix_ref.hpp"

namespace shoal::cpu {

/// One matrix, with its shape.
template <class T>
struct Dense : MatrixRef<T> {
  Index rows;
  Index cols;
  Order order;

  [[nodiscard]] Index ld() const { return order == Order::row ? this->row_step : this->col_step; }
  [[nodiscard]] Dense<const T> read_only() const { return {MatrixRef<T>::read_only(), rows, cols, order}; }
  [[nodiscard]] Dense transposed() const {
    return {MatrixRef<T>::transposed(), cols, rows, order == Order::row ? Order::column : Order::row};
  }
  /// The matrix or its transpose, whichever is in column order.
  [[nodiscard]] Dense as_stored() const { return order == Order::row ? transposed() : *this; }
};

template <class T>
Dense<T> dense(const MatrixBatch<T>& batch, Index b = 0) {
  return {matrix_of(batch, b), batch.rows, batch.cols, batch.order};
}

/// to = map(from), element by element. The two may be the same matrix.
template <class From, class To, class Map>
void transform(Dense<From> from, Dense<To> to, Map map) {
  if (to.order == Order::row) {
    from = from.transposed();
    to = to.transposed();
  }
  if (from.row_step == 1) {
    for (Index j = 0; j < to.cols; ++j) {
      const From* source = from.data + j * from.col_step;
      To* target = to.data + j * to.col_step;
      for (Index i = 0; i < to.rows; ++i) store(target + i, map(load(source + i)));
    }
    return;
  }
  constexpr Index band = 16;  // rows at a time, so that a transposed source stays in cache
  for (Index top = 0; top < to.rows; top += band) {
    const Index bottom = std::min(to.rows, top + band);
    for (Index j = 0; j < to.cols; ++j) {
      for (Index i = top; i < bottom; ++i) store(to.data + i + j * to.col_step, map(from(i, j)));
    }
  }
}

template <class From, class To>
void copy(Dense<From> from, Dense<To> to) {
  transform(from, to, [](Value<From> x) { return static_cast<Value<To>>(x); });
}

template <class T>
void fill(Dense<T> a, Value<T> value) {
  transform(a, a, [value](Value<T> /*old*/) { return value; });
}

template <class T>
bool all_finite(Dense<T> a) {
  using R = Real<std::remove_const_t<T>>;
  a = a.as_stored();
  const bool one_run = a.col_step == a.rows;
  const Index runs = one_run ? 1 : a.cols;
  const Index parts = (one_run ? a.rows * a.cols : a.rows) * (is_complex<std::remove_const_t<T>> ? 2 : 1);
  R zero = 0;  // 0 x is NaN for Inf and NaN
  for (Index j = 0; j < runs; ++j) {
    const auto* run = reinterpret_cast<const R*>(a.data + j * a.col_step);
#pragma omp simd reduction(+ : zero)
    for (Index i = 0; i < parts; ++i) zero += 0 * run[i];
  }
  return zero == 0;
}

/// The largest column sum of a matrix in column order; not finite if an element is not.
template <class T>
double norm1(Dense<T> a) {
  double norm = 0;
  for (Index j = 0; j < a.cols; ++j) {
    const T* column = a.data + j * a.col_step;
    double sum = 0;
    for (Index i = 0; i < a.rows; ++i) sum += magnitude(load(column + i));
    norm = max_or_nan(norm, sum);
  }
  return norm;
}

}  // namespace shoal::cpu
