// What the front end asks of a back end. Arguments are already checked, no size is zero (but for gemm's inner one and
// the number of right-hand sides), and the batch has as many matrices as the result. A back end fills every member of
// the report that is not null, except the checks, and writes NaN over the results that `info` says have no value.
#pragma once

#include <cstdint>

#include "core/scalar.hpp"
#include "shoal/report.hpp"
#include "shoal/views.hpp"

namespace shoal {

template <Scalar T>
struct InverseProblem {
  MatrixBatch<const T> a;
  MatrixBatch<T> x;
  Report<T> report;
  bool in_double;  ///< whatever T is
};

/// A matrix with non-finite input gets the pivots 1..n.
template <Scalar T>
struct GetrfProblem {
  MatrixBatch<const T> a;
  MatrixBatch<T> lu;
  VectorBatch<std::int32_t> pivots;
  Report<T> report;
};

template <Scalar T>
struct GetrsProblem {
  Op op;
  MatrixBatch<const T> lu;
  VectorBatch<const std::int32_t> pivots;
  MatrixBatch<const T> b;
  MatrixBatch<T> x;
  std::int32_t* info;
};

/// The fused getrf and getrs. When rcond is wanted, or A is shared, the front end calls those two instead.
template <Scalar T>
struct SolveProblem {
  Op op;
  MatrixBatch<const T> a;
  MatrixBatch<const T> b;
  MatrixBatch<T> x;
  std::int32_t* info;
};

/// C = alpha A B + beta C as in BLAS. Transposes are already folded into the views.
template <Scalar T>
struct GemmProblem {
  MatrixBatch<const T> a;
  MatrixBatch<const T> b;
  MatrixBatch<T> c;
  T alpha = 1;
  T beta = 0;
  bool conjugate_a = false;
  bool conjugate_b = false;
};

/// A C in row order becomes C^T = B^T A^T.
template <class T>
GemmProblem<T> in_column_order(GemmProblem<T> p) {
  p.conjugate_a = p.conjugate_a && is_complex<T>;
  p.conjugate_b = p.conjugate_b && is_complex<T>;
  if (p.c.order == Order::column) return p;
  return {p.b.transposed(), p.a.transposed(), p.c.transposed(), p.alpha, p.beta, p.conjugate_b, p.conjugate_a};
}

}  // namespace shoal
