#include "lra/decompositions.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "cpu/blas.hpp"

namespace shoal::test {
namespace {

Matrix near_one(const Matrix& a) { return scaled(a, -largest_exponent(a)); }

Matrix as_columns(const Matrix& a, Select select) { return select == Select::rows ? with_op(a, Op::transpose) : a; }

Index geqp3_rank(Matrix a, double tolerance) {
  const Index steps = std::min(a.rows, a.cols);
  if (steps == 0) return 0;
  const double allowed = tolerance * frobenius(a);
  std::vector<int> order(a.cols);
  std::vector<Number> reflectors(steps);
  const int rows = cpu::blas_int(a.rows);
  EXPECT_EQ(LAPACKE_zgeqp3(LAPACK_COL_MAJOR, rows, cpu::blas_int(a.cols), a.values.data(), rows, order.data(),
                           reflectors.data()),
            0);
  double tail = 0;
  for (Index rank = steps; rank > 0; --rank) {
    for (Index j = rank - 1; j < a.cols; ++j) tail = std::hypot(tail, std::abs(a(rank - 1, j)));
    if (tail > allowed) return rank;
  }
  return 0;
}

}  // namespace

Matrix decaying(Index rows, Index cols, Kind kind, Index terms, double per_digit) {
  const Kind wide{kind.complex, false};
  const Matrix factors = uniform(terms, cols, wide, 2);
  const Matrix right(terms, cols, [&](Index i, Index j) { return factors(i, j) * std::pow(10.0, -i / per_digit); });
  return rounded(uniform(rows, terms, wide, 1) * right, kind);
}

Matrix rows_of(const Matrix& a, Index first, Index count) {
  return {count, a.cols, [&](Index i, Index j) { return a(first + i, j); }};
}

Matrix skeleton_of(const Matrix& a, const std::vector<Index>& indices, Select select) {
  const Matrix columns = as_columns(a, select);
  return as_columns({columns.rows, std::ssize(indices), [&](Index i, Index j) { return columns(i, indices[j]); }},
                    select);
}

double true_error(const Matrix& a, const Found& found, Select select) {
  const Matrix columns = near_one(as_columns(a, select));
  const Matrix x = as_columns(found.x, select);
  EXPECT_EQ(x.rows, found.rank());
  EXPECT_EQ(x.cols, columns.cols);
  EXPECT_EQ(std::ssize(found.decay), found.rank());
  EXPECT_TRUE(skeleton_of(x, found.indices, Select::columns) == identity(found.rank()));
  return ratio(frobenius(columns - skeleton_of(columns, found.indices, Select::columns) * x), frobenius(columns));
}

void expect_good(const Matrix& a, const Found& found, double tolerance, Select select) {
  const double error = true_error(a, found, select);
  EXPECT_EQ(found.info, info::good);
  EXPECT_LE(error, tolerance);
  EXPECT_NEAR(found.error, error, error / 2 + 1e-15);
  EXPECT_LE(found.rank(), 1.1 * geqp3_rank(near_one(as_columns(a, select)), tolerance) + 5);
}

}  // namespace shoal::test
