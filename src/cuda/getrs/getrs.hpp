// getrs as a step of solve.
#pragma once

#include "core/problems.hpp"
#include "cuda/engine.hpp"

namespace shoal::cuda {

/// `factor_info`, when given, is what getrf said of these factors, and stands in for a look at them.
template <Scalar T>
void solve_from_factors(Engine& engine, const GetrsProblem<T>& problem, const std::int32_t* factor_info);

}  // namespace shoal::cuda
