#include "support/matrix.hpp"

#include <cblas.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace shoal::test {

Matrix::Matrix(Index rows, Index cols, const std::function<Number(Index, Index)>& element) : Matrix(rows, cols) {
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) (*this)(i, j) = element(i, j);
  }
}

Matrix hadamard(Index n) {
  return {n, n,
          [](Index i, Index j) { return std::popcount(static_cast<std::uint64_t>(i & j)) % 2 == 0 ? 1.0 : -1.0; }};
}

Matrix identity(Index n) {
  return {n, n, [](Index i, Index j) { return i == j ? 1.0 : 0.0; }};
}

Matrix from_rows(const std::vector<std::vector<Number>>& rows) {
  return {std::ssize(rows), std::ssize(rows[0]), [&](Index i, Index j) { return rows[i][j]; }};
}

Matrix rounded(Matrix a, Kind kind) {
  // Through memory, since GCC 12's vectoriser drops a pair of conversions to float and back.
  const auto round = [&](double x) {
    const volatile auto narrow = static_cast<float>(x);
    return kind.single ? narrow : x;
  };
  for (Number& z : a.values) z = {round(z.real()), kind.complex ? round(z.imag()) : 0};
  return a;
}

Matrix scaled(Matrix a, int exponent) {
  const double first = std::ldexp(1.0, exponent / 2);
  const double second = std::ldexp(1.0, exponent - exponent / 2);
  for (Number& z : a.values) z = z * first * second;
  return a;
}

int largest_exponent(const Matrix& a) {
  double largest = 0;
  for (const Number z : a.values) largest = std::max({largest, std::abs(z.real()), std::abs(z.imag())});
  return largest > 0 && std::isfinite(largest) ? std::ilogb(largest) : 0;
}

Matrix with_op(const Matrix& a, Op op) {
  if (op == Op::none) return a;
  return {a.cols, a.rows, [&](Index i, Index j) { return op == Op::transpose ? a(j, i) : std::conj(a(j, i)); }};
}

Matrix column(const Matrix& a, Index j) {
  return {a.rows, 1, [&](Index i, Index) { return a(i, j); }};
}

Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix c(a.rows, b.cols);
  const Number one = 1;
  if (c.values.empty() || a.cols == 0) return c;
  cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, a.rows, b.cols, a.cols, &one, a.values.data(), a.rows,
              b.values.data(), b.rows, &one, c.values.data(), c.rows);
  return c;
}

Matrix operator*(Number factor, Matrix a) {
  for (Number& z : a.values) z *= factor;
  return a;
}

Matrix operator+(Matrix a, const Matrix& b) {
  std::ranges::transform(a.values, b.values, a.values.begin(), std::plus());
  return a;
}

Matrix operator-(const Matrix& a, const Matrix& b) { return -1.0 * b + a; }

double norm1(const Matrix& a) {
  double norm = 0;
  for (Index j = 0; j < a.cols; ++j) {
    double sum = 0;
    for (Index i = 0; i < a.rows; ++i) {
      const double square = a(i, j).real() * a(i, j).real() + a(i, j).imag() * a(i, j).imag();
      sum += std::isnormal(square) ? std::sqrt(square) : std::abs(a(i, j));
    }
    if (std::isnan(sum)) return sum;
    norm = std::max(norm, sum);
  }
  return norm;
}

double frobenius(const Matrix& a) { return cblas_dznrm2(std::ssize(a.values), a.values.data(), 1); }

bool all_finite(const Matrix& a) {
  return std::ranges::all_of(a.values, [](Number z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); });
}

bool all_nan(const Matrix& a) {
  return std::ranges::all_of(a.values, [](Number z) { return std::isnan(z.real()); });
}

double ratio(double x, double y) { return x == 0 ? 0 : x / y; }

}  // namespace shoal::test
