// P A = L U with partial pivoting, as LAPACK stores it, for the logical matrix in either order.
#pragma once

#include <optional>

#include "shoal/context.hpp"
#include "shoal/report.hpp"
#include "shoal/views.hpp"

namespace shoal {

struct GetrfOptions {
  Precision precision = Precision::data;
  std::optional<double> threshold = {};  ///< the limit on the residual; by default getrf_threshold
};

/// Fills info, sign, logabsdet and residual = |PA - LU|_1 / |A|_1. Pivots count from 1.
/// `lu` is either apart from `a`, which is then left intact, or the very same view.
template <Scalar T>
void getrf(Context& context, Input<T> a, MatrixBatch<T> lu, VectorBatch<std::int32_t> pivots, const Report<T>& report,
           const GetrfOptions& options = {});

/// 30 n max(u, v), with u the unit roundoff of the arithmetic and v that of T.
template <Scalar T>
double getrf_threshold(Index n, Precision precision);

}  // namespace shoal
