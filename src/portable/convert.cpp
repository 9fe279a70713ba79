#include "portable/convert.hpp"

#include "core/instantiate.hpp"
#include "portable/traverse.hpp"

namespace shoal {

template <Scalar From, Scalar To>
void convert(Engine& engine, MatrixBatch<const From> from, MatrixBatch<To> to, Shift first, Shift second) {
  if (to.rows == 0 || to.cols == 0) return;
  // A large matrix is cut into bands of whole lines, each with a team of its own.
  constexpr Index band_elements = 1 << 14;
  const bool by_rows = to.order == Order::row;
  const Index lines = by_rows ? to.rows : to.cols;
  const Index length = by_rows ? to.cols : to.rows;
  const Index band = std::min(lines, ceil_div(band_elements, length));
  const Index bands = ceil_div(lines, band);
  const bool uniform = first.grain == Grain::matrix && second.grain == Grain::matrix;
  for_each_team(engine, to.count * bands, band * length, [=] SHOAL_PORTABLE(Team team, Index item) {
    const Index b = bands == 1 ? item : item / bands;
    const Index start = (item - b * bands) * band;
    const Index size = band < lines - start ? band : lines - start;
    const Index top = by_rows ? start : 0;
    const Index left = by_rows ? 0 : start;
    const MatrixRef<const From> source = matrix_of(from, b);
    const MatrixRef<To> target = matrix_of(to, b);
    const int common = uniform ? first(b) + second(b) : 0;
    for_each_element(
        team, to.block(top, left, by_rows ? size : length, by_rows ? length : size), [&](Index i, Index j) {
          i += top;
          j += left;
          target.set(i, j,
                     static_cast<Value<To>>(scaled(source(i, j), uniform ? common : first(b, i, j) + second(b, i, j))));
        });
  });
}

template <Scalar From, Scalar To>
void convert_result(Engine& engine, MatrixBatch<const From> from, MatrixBatch<To> to, std::int32_t* info, Shift first,
                    Shift second) {
  convert(engine, from, to, first, second);
  for_each_matrix(engine, to, [=] SHOAL_PORTABLE(Team team, Index b) {
    bool vanished = false;
    for_each_column(team, to, [&](Team group, Index j) {
      if (column_norm(group, matrix_of(to, b), to.rows, j) >= least_accurate<To>) return;
      vanished |= column_norm(group, matrix_of(from, b), to.rows, j) > 0;
    });
    const bool lost = team.any(vanished) || !all_finite(team, to, b);
    if (team.rank == 0 && lost && info[b] == info::good) info[b] = info::failed_check;
  });
}

template <Scalar T>
void norm_exponents(Engine& engine, MatrixBatch<const T> a, Grain grain, int* exponents) {
  for_each_matrix(engine, a, [=] SHOAL_PORTABLE(Team team, Index b) {
    const MatrixRef<const T> matrix = matrix_of(a, b);
    const double norm = max_over_columns(team, a, [&](Team group, Index j) {
      const double sum = column_norm(group, matrix, grain == Grain::upper_triangle ? j + 1 : a.rows, j);
      if (grain == Grain::column && group.rank == 0) exponents[b * a.cols + j] = exponent_of(sum);
      return sum;
    });
    if (grain != Grain::column && team.rank == 0) exponents[b] = exponent_of(norm);
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): types
#define SHOAL_COPY(T) void convert(Engine&, MatrixBatch<const T>, MatrixBatch<T>, Shift, Shift)
#define SHOAL_CONVERT(T) void convert(Engine&, MatrixBatch<const T>, MatrixBatch<OtherPrecision<T>>, Shift, Shift)
#define SHOAL_CONVERT_RESULT(T) \
  void convert_result(Engine&, MatrixBatch<const T>, MatrixBatch<OtherPrecision<T>>, std::int32_t*, Shift, Shift)
#define SHOAL_NORM_EXPONENTS(T) void norm_exponents(Engine&, MatrixBatch<const T>, Grain, int*)
// NOLINTEND(bugprone-macro-parentheses)
SHOAL_INSTANTIATE(SHOAL_COPY);
SHOAL_INSTANTIATE(SHOAL_CONVERT);
SHOAL_INSTANTIATE(SHOAL_CONVERT_RESULT);
SHOAL_INSTANTIATE(SHOAL_NORM_EXPONENTS);

}  // namespace shoal
