// Loops over one matrix in host memory. Some are always inlined: for a tiny matrix, a call costs more than they do.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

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
[[gnu::always_inline]] inline void transform(Dense<From> from, Dense<To> to, Map map) {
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
[[gnu::always_inline]] inline void copy(Dense<From> from, Dense<To> to) {
  transform(from, to, [](Value<From> x) { return static_cast<Value<To>>(x); });
}

template <class T>
void fill(Dense<T> a, Value<T> value) {
  transform(a, a, [value](Value<T> /*old*/) { return value; });
}

template <class T>
[[gnu::always_inline]] inline bool all_finite(Dense<T> a) {
  using R = Real<std::remove_const_t<T>>;
  a = a.as_stored();
  const bool one_run = a.col_step == a.rows;
  const Index runs = one_run ? 1 : a.cols;
  const Index parts = (one_run ? a.rows * a.cols : a.rows) * (is_complex<std::remove_const_t<T>> ? 2 : 1);
  // Only the exponent of Inf and NaN carries into the sign bit when it is raised by one. Unlike a comparison of
  // floating-point numbers, that test vectorises.
  using Bits = std::conditional_t<std::is_same_v<R, float>, std::uint32_t, std::uint64_t>;
  constexpr auto exponent = std::bit_cast<Bits>(std::numeric_limits<R>::infinity());
  constexpr auto one = std::bit_cast<Bits>(std::numeric_limits<R>::min());
  Bits carries = 0;
  for (Index j = 0; j < runs; ++j) {
    const auto* run = reinterpret_cast<const R*>(a.data + j * a.col_step);
    for (Index i = 0; i < parts; ++i) carries |= (std::bit_cast<Bits>(run[i]) & exponent) + one;
  }
  return !std::signbit(std::bit_cast<R>(carries));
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
