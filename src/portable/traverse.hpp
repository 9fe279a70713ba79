// How a team walks over one matrix, so that neighbouring members read neighbouring memory in either order.
#pragma once

#include "core/exponent.hpp"
#include "core/matrix_ref.hpp"
#include "portable/team.hpp"

namespace shoal {

/// The least power of two that reaches `wanted`, or `most`, which is one too.
constexpr int group_size(Index wanted, int most) {
  int size = 1;
  while (size < most && size < wanted) size *= 2;
  return size;
}

inline constexpr int largest_group = 32;  // a warp, so that groups need no barrier

/// Calls visit(i, j) on each element, once in the team, in the storage order of `layout`.
template <class T, class Visit>
SHOAL_PORTABLE void for_each_element(Team team, const MatrixBatch<T>& layout, Visit visit) {
  const bool by_rows = layout.order == Order::row;
  const Index length = by_rows ? layout.cols : layout.rows;
  const Index lines = by_rows ? layout.rows : layout.cols;
  const int across = team.size / group_size(lines, team.size);
  const int width = group_size(across > largest_group || length < largest_group ? length : largest_group, team.size);
  for (Index line = team.rank / width; line < lines; line += team.size / width) {
    for (Index k = team.rank % width; k < length; k += width) visit(by_rows ? line : k, by_rows ? k : line);
  }
}

/// Calls visit(group, j) on each column. A group is the part of the team that shares the column.
template <class T, class Visit>
SHOAL_PORTABLE void for_each_column(Team team, const MatrixBatch<T>& layout, Visit visit) {
  constexpr int elements_per_member = 4;
  const Index wanted =
      layout.row_step() == 1 ? layout.rows / elements_per_member : team.size / group_size(layout.cols, team.size);
  const int width = group_size(wanted, team.size < largest_group ? team.size : largest_group);
  for (Index j = team.rank / width; j < layout.cols; j += team.size / width) visit(Team{team.rank % width, width}, j);
}

/// The sum of term(i) over i in 0..count.
template <class Term>
SHOAL_PORTABLE double sum_of(Team team, Index count, Term term) {
  double sum = 0;
  for (Index i = team.rank; i < count; i += team.size) sum += term(i);
  return team.sum(sum);
}

/// The largest of value(group, j) over the columns, or NaN if any is.
template <class T, class ColumnValue>
SHOAL_PORTABLE double max_over_columns(Team team, const MatrixBatch<T>& layout, ColumnValue value) {
  double largest = 0;
  for_each_column(team, layout, [&](Team group, Index j) { largest = max_or_nan(largest, value(group, j)); });
  return team.max(largest);
}

/// The 1-norm of the first `rows` elements of column j.
template <class T>
SHOAL_PORTABLE double column_norm(Team group, MatrixRef<T> a, Index rows, Index j) {
  return sum_of(group, rows, [&](Index i) { return magnitude(a(i, j)); });
}

/// The largest column sum of matrix b. It overflows for elements near the top of double's range.
template <class T>
SHOAL_PORTABLE double norm1(Team team, const MatrixBatch<T>& batch, Index b) {
  const MatrixRef<T> a = matrix_of(batch, b);
  return max_over_columns(team, batch, [&](Team group, Index j) { return column_norm(group, a, batch.rows, j); });
}

/// mantissa 2^exponent, with a mantissa near 1.
struct WideNorm {
  double mantissa;
  int exponent;

  [[nodiscard]] SHOAL_PORTABLE double times(WideNorm other) const {
    return scaled(mantissa * other.mantissa, exponent + other.exponent);
  }
};

/// The same norm, finite whenever the elements are, from its plain value.
template <class T>
SHOAL_PORTABLE WideNorm wide_norm1(Team team, const MatrixBatch<T>& batch, Index b, double norm) {
  constexpr int headroom = 40;
  const int shift = is_finite(norm) ? 0 : headroom;
  if (shift != 0) {
    const MatrixRef<T> a = matrix_of(batch, b);
    norm = max_over_columns(team, batch, [&](Team group, Index j) {
      return sum_of(group, batch.rows, [&](Index i) { return magnitude(scaled(a(i, j), -headroom)); });
    });
  }
  return {scaled(norm, -exponent_of(norm)), exponent_of(norm) + shift};
}

template <class T>
SHOAL_PORTABLE WideNorm wide_norm1(Team team, const MatrixBatch<T>& batch, Index b) {
  return wide_norm1(team, batch, b, norm1(team, batch, b));
}

/// Whether `test` holds for any element of matrix b.
template <class T, class Test>
SHOAL_PORTABLE bool any_element(Team team, const MatrixBatch<T>& batch, Index b, Test test) {
  const MatrixRef<T> a = matrix_of(batch, b);
  bool found = false;
  for_each_element(team, batch, [&](Index i, Index j) { found |= test(a(i, j)); });
  return team.any(found);
}

template <class T>
SHOAL_PORTABLE bool all_finite(Team team, const MatrixBatch<T>& batch, Index b) {
  return !any_element(team, batch, b, [](Value<T> x) { return !is_finite(x); });
}

template <class T>
SHOAL_PORTABLE void fill(Team team, const MatrixBatch<T>& batch, Index b, Value<T> value) {
  const MatrixRef<T> a = matrix_of(batch, b);
  for_each_element(team, batch, [&](Index i, Index j) { a.set(i, j, value); });
}

/// Calls work(team, b) on each matrix, with teams sized for its shape.
template <class T, class Work>
void for_each_matrix(Engine& engine, const MatrixBatch<T>& batch, Work work) {
  for_each_team(engine, batch.count, batch.rows * batch.cols, work);
}

}  // namespace shoal
