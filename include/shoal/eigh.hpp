// A Z = Z diag(W) for real symmetric and complex Hermitian A, and the check of any such eigenpairs.
#pragma once

#include <optional>

#include "shoal/context.hpp"
#include "shoal/report.hpp"
#include "shoal/views.hpp"

namespace shoal {

struct EigenOptions {
  Triangle triangle = Triangle::both;
  Precision precision = Precision::data;
  std::optional<double> threshold = {};  ///< the limit on the residual; by default eigen_threshold
};

/// Eigenvalues in ascending order, vectors in the columns of `z`. Fills info,
/// residual = |AZ - ZW|_F / max(max|W|, largest column norm of A) and orthogonality = |Z^H Z - I|_F.
template <Scalar T>
void eigh(Context& context, Input<T> a, VectorBatch<Real<T>> w, MatrixBatch<T> z, const Report<T>& report,
          const EigenOptions& options = {});

/// Eigenvalues alone. Fills info.
template <Scalar T>
void eigvalsh(Context& context, Input<T> a, VectorBatch<Real<T>> w, const Report<T>& report,
              const EigenOptions& options = {});

/// Judges m <= n eigenpairs from any solver, in double. Fills info, residual and orthogonality.
template <Scalar T>
void eigcheck(Context& context, Input<T> a, VectorBatch<const Real<T>> w, Input<T> z, const Report<T>& report,
              const EigenOptions& options = {});

/// t = 2 c w sqrt(n + 16), with w the larger unit roundoff of the arithmetic and of T; c = 1023 in double, else 31.
template <Scalar T>
double eigen_threshold(Index n, Precision precision);

/// min(n t, 30 (n + 16) w): what eigh promises.
template <Scalar T>
double eigh_orthogonality_threshold(Index n, Precision precision);

/// n t: what eigcheck allows.
template <Scalar T>
double eigcheck_orthogonality_threshold(Index n, Precision precision);

}  // namespace shoal
