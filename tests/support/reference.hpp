// What LAPACK says of a matrix, and the documented residuals, computed without the library.
#pragma once

#include "support/matrix.hpp"

namespace shoal::test {

struct Factors {
  Matrix lu;
  Pivots pivots;
};

struct Slogdet {
  Number sign;
  double logabsdet;
};

/// In complex double.
Factors lapack_factors(const Matrix& a);
Matrix lapack_solution(const Factors& factors, Op op, Matrix b);

/// P^T L U.
Matrix unfactor(const Factors& factors);

Slogdet slogdet(const Factors& factors);
Slogdet slogdet(const Matrix& a);

/// |A|_1 |A^-1|_1.
double condition(const Matrix& a);

/// |I - left right|_1 / (|left|_1 |right|_1).
double inverse_residual(const Matrix& left, const Matrix& right);

double factor_residual(const Matrix& a, const Factors& factors);

/// The worst column's |b - a x|_1 / (|a|_1 |x|_1).
double solve_residual(const Matrix& a, const Matrix& x, const Matrix& b);

}  // namespace shoal::test
