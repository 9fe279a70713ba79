// Entries of a report that no back end writes.
#pragma once

#include "portable/convert.hpp"
#include "shoal/report.hpp"

namespace shoal {

/// The report on `count` empty matrices: good, with determinant and rcond 1, and checks of 0.
template <Scalar T>
void report_empty(Engine& engine, const Report<T>& report, Index count);

/// Turns the log-determinants of matrices of order n into those of the matrices times 2^shift. It skips a null array.
void shift_logabsdet(Engine& engine, double* logabsdet, Index count, Index n, Shift shift);

}  // namespace shoal
