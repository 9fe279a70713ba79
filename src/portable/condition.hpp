// rcond = 1 / (|A|_1 |A^-1|_1) from LU factors, without synchronising.
#pragma once

#include <cstdint>

#include "core/engine.hpp"
#include "shoal/views.hpp"

namespace shoal {

/// Exact for small matrices and estimated for others, never below the true value but for rounding. `factor_info` is
/// getrf's: rcond is 0 for a zero pivot, and NaN where A or its factors are not finite.
template <Scalar T>
void estimate_rcond(Engine& engine, MatrixBatch<const T> a, MatrixBatch<const T> lu,
                    VectorBatch<const std::int32_t> pivots, const std::int32_t* factor_info, double* rcond);

}  // namespace shoal
