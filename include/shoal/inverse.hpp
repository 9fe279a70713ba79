// X = A^-1, by elimination with partial pivoting.
#pragma once

#include <optional>

#include "shoal/context.hpp"
#include "shoal/report.hpp"
#include "shoal/views.hpp"

namespace shoal {

struct InverseOptions {
  Precision precision = Precision::float64;
  bool transpose = false;                ///< write the transpose of the inverse
  std::optional<double> threshold = {};  ///< the limit on the residual; by default inverse_threshold
};

/// Fills info, sign, logabsdet, rcond and residual = min(|I - XA|_1, |I - AX|_1) / (|A|_1 |X|_1).
/// `x` is either apart from `a`, which is then left intact, or the very same view.
template <Scalar T>
void inverse(Context& context, Input<T> a, MatrixBatch<T> x, const Report<T>& report,
             const InverseOptions& options = {});

/// 30 n u + 2 v, with u the unit roundoff of the arithmetic and v that of T.
template <Scalar T>
double inverse_threshold(Index n, Precision precision);

}  // namespace shoal
