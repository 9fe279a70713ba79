#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cpu/blas.hpp"

namespace shoal::test {

Factors lapack_factors(const Matrix& a) {
  Factors factors{a, Pivots(a.rows)};
  if (a.rows > 0) {
    LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, a.rows, a.rows, factors.lu.values.data(), a.rows, factors.pivots.data());
  }
  return factors;
}

Matrix lapack_solution(const Factors& factors, Op op, Matrix b) {
  LAPACKE_zgetrs_work(LAPACK_COL_MAJOR, "NTC"[static_cast<int>(op)], b.rows, b.cols, factors.lu.values.data(), b.rows,
                      factors.pivots.data(), b.values.data(), b.rows);
  return b;
}

Matrix unfactor(const Factors& factors) {
  const Matrix& lu = factors.lu;
  const Index n = lu.rows;
  Matrix a = Matrix(n, n, [&](Index i, Index j) { return i > j ? lu(i, j) : Number(i == j ? 1 : 0); }) *
             Matrix(n, n, [&](Index i, Index j) { return i > j ? 0 : lu(i, j); });
  if (n > 0) LAPACKE_zlaswp_work(LAPACK_COL_MAJOR, n, a.values.data(), n, 1, n, factors.pivots.data(), -1);
  return a;
}

Slogdet slogdet(const Factors& factors) {
  Slogdet result{1, 0};
  for (Index k = 0; k < factors.lu.rows; ++k) {
    const Number logarithm = std::log(factors.lu(k, k));
    result.sign *= std::polar(1.0, logarithm.imag()) * (factors.pivots[k] == k + 1 ? 1.0 : -1.0);
    result.logabsdet += logarithm.real();
  }
  return result;
}

Slogdet slogdet(const Matrix& a) {
  const int exponent = largest_exponent(a);
  Slogdet result = slogdet(lapack_factors(scaled(a, -exponent)));
  result.logabsdet += static_cast<double>(a.rows * exponent) * std::numbers::ln2;
  return result;
}

double condition(const Matrix& a) {
  if (a.rows == 0) return 1;
  const Matrix near_one = scaled(a, -largest_exponent(a));
  return norm1(near_one) * norm1(lapack_solution(lapack_factors(near_one), Op::none, identity(a.rows)));
}

double inverse_residual(const Matrix& left, const Matrix& right) {
  const int exponent = (largest_exponent(left) - largest_exponent(right)) / 2;
  const Matrix l = scaled(left, -exponent);
  const Matrix r = scaled(right, exponent);
  return ratio(norm1(identity(l.rows) - l * r), norm1(l) * norm1(r));
}

double factor_residual(const Matrix& a, const Factors& factors) {
  const int exponent = largest_exponent(a);
  const Matrix upper = scaled(factors.lu, -exponent);
  const Matrix lu(a.rows, a.rows, [&](Index i, Index j) { return i > j ? factors.lu(i, j) : upper(i, j); });
  const Matrix near_one = scaled(a, -exponent);
  return ratio(norm1(near_one - unfactor({lu, factors.pivots})), norm1(near_one));
}

double solve_residual(const Matrix& a, const Matrix& x, const Matrix& b) {
  const int exponent = largest_exponent(a);
  const Matrix near_one = scaled(a, -exponent);
  const double norm = norm1(near_one);
  Matrix scaled_x = x;
  Matrix scaled_b = b;
  for (Index j = 0; j < x.cols; ++j) {
    const int shift = largest_exponent(column(x, j));
    std::ranges::copy(scaled(column(x, j), -shift).values, scaled_x.values.begin() + j * x.rows);
    std::ranges::copy(scaled(column(b, j), -shift - exponent).values, scaled_b.values.begin() + j * x.rows);
  }
  const Matrix r = scaled_b - near_one * scaled_x;
  return norm1(
      Matrix(1, x.cols, [&](Index, Index j) { return ratio(norm1(column(r, j)), norm * norm1(column(scaled_x, j))); }));
}

}  // namespace shoal::test
