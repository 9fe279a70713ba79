// Hermitian test matrices, and what LAPACK and the documented formulas say of their eigenpairs.
#pragma once

#include <vector>

#include "support/zoo.hpp"

namespace shoal::test {

/// (A + A^H) / 2.
Matrix hermitian_part(const Matrix& a);

Matrix random_hermitian(Index n, Kind kind, Seed seed);

/// Dense, with value(k) for eigenvalue k.
Matrix with_spectrum(Index n, const std::function<double(Index)>& value, Kind kind, Seed seed);

/// min(i, j), counted from 1.
Matrix frank(Index n);

/// Good matrices of many spectra and scales between others that must be flagged. The first two are dense and good.
std::vector<Member> hermitian_zoo(Index n, Kind kind, Seed seed, Index most = 100);

/// Tridiagonal matrices with close, repeated and graded eigenvalues, and with couplings near the rounding error.
std::vector<Member> hard_tridiagonals(Index n, Kind kind);

struct Decomposition {
  Matrix w;  ///< a column
  Matrix z;
};

/// In complex double.
Decomposition lapack_eigenpairs(const Matrix& a);

/// |AZ - ZW|_F / max(max|W|, largest column norm of A).
double eigen_residual(const Matrix& a, const Decomposition& pairs);

/// |Z^H Z - I|_F.
double departure_from_orthogonality(const Matrix& z);

}  // namespace shoal::test
