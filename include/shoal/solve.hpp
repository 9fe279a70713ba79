// op(A) X = B, from A itself or from its LU factors.
#pragma once

#include <optional>

#include "shoal/context.hpp"
#include "shoal/report.hpp"
#include "shoal/views.hpp"

namespace shoal {

struct SolveOptions {
  Op op = Op::none;
  Precision precision = Precision::data;
  std::optional<double> threshold = {};  ///< the limit on the residual; by default solve_threshold
};

/// Fills info, an estimate of rcond, and residual = the worst column's |b - op(A) x|_1 / (|op(A)|_1 |x|_1).
/// `x` is either apart from `b` or the very same view. `a` is left intact.
template <Scalar T>
void solve(Context& context, Input<T> a, Input<T> b, MatrixBatch<T> x, const Report<T>& report,
           const SolveOptions& options = {});

/// The same from any LAPACK's factors, without rcond. Pivot i must lie in i..n, counting from 1. A CPU context throws
/// Status::pivot_out_of_range otherwise. A GPU context cannot look without synchronising, so it gives that matrix
/// info::not_finite and a result of NaN.
template <Scalar T>
void getrs(Context& context, Input<T> lu, VectorBatch<const std::int32_t> pivots, Input<T> b, MatrixBatch<T> x,
           const Report<T>& report, const SolveOptions& options = {});

/// 30 n u + 2 v, with u the unit roundoff of the arithmetic and v that of T.
template <Scalar T>
double solve_threshold(Index n, Precision precision);

}  // namespace shoal
