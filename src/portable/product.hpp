// The steps around a back end's GEMM: its `info`, and arithmetic in the other precision.
#pragma once

#include <cstdint>

#include "core/engine.hpp"
#include "core/problems.hpp"

namespace shoal {

/// Before the product: info::not_finite where C is read and is not finite, else info::good.
template <Scalar T>
void flag_before_product(Engine& engine, const GemmProblem<T>& problem, std::int32_t* info);

/// After it: flags each C that is not finite, and fills it with NaN if an input was to blame.
template <Scalar T>
void flag_after_product(Engine& engine, const GemmProblem<T>& problem, std::int32_t* info);

/// Runs the problem with A B in OtherPrecision<T>, on scaled copies. Where that or the narrowing of C loses the
/// result to underflow, a good `info` becomes info::failed_check; without `info`, that C becomes NaN.
template <Scalar T>
void multiply_converted(Engine& engine, const GemmProblem<T>& problem, std::int32_t* info);

}  // namespace shoal
