// The operations of the CUDA back end.
#pragma once

#include "core/eigen.hpp"
#include "core/problems.hpp"
#include "cuda/engine.hpp"

namespace shoal::cuda {

template <Scalar T>
void run(Engine& engine, const InverseProblem<T>& problem);
template <Scalar T>
void run(Engine& engine, const GetrfProblem<T>& problem);
template <Scalar T>
void run(Engine& engine, const GetrsProblem<T>& problem);
template <Scalar T>
void run(Engine& engine, const SolveProblem<T>& problem);
template <Scalar T>
void run(Engine& engine, const GemmProblem<T>& problem);
template <Scalar T>
void run(Engine& engine, const EighProblem<T>& problem);
template <Scalar T>
void run(Engine& engine, const EighRetryProblem<T>& problem);
template <Scalar T>
PartialErrors run(Engine& engine, const EigenErrorsProblem<T>& problem);

}  // namespace shoal::cuda
