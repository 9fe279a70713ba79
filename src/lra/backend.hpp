// The back ends' operations for the decomposition, which run_on() reaches.
#pragma once

#include "lra/problems.hpp"
#include "portable/backend.hpp"

namespace shoal::cpu {

template <class V>
void run(Engine& engine, const lowrank::UpdateProblem<V>& problem);
template <class V>
void run(Engine& engine, const lowrank::FactorProblem<V>& problem);
template <class V>
void run(Engine& engine, const lowrank::SubstitutionProblem<V>& problem);
template <class V>
void run(Engine& engine, const lowrank::GramProblem<V>& problem);
template <class V>
void run(Engine& engine, const lowrank::SketchProblem<V>& problem);
void run(Engine& engine, const lowrank::Int8Problem& problem);
inline void run(Engine& engine, const lowrank::ReadBackProblem& problem) {
  engine.copy_bytes(problem.from, problem.bytes, problem.to);
}

}  // namespace shoal::cpu

#ifdef SHOAL_HAS_CUDA
namespace shoal::cuda {

template <class V>
void run(Engine& engine, const lowrank::UpdateProblem<V>& problem);
template <class V>
void run(Engine& engine, const lowrank::FactorProblem<V>& problem);
template <class V>
void run(Engine& engine, const lowrank::SubstitutionProblem<V>& problem);
template <class V>
void run(Engine& engine, const lowrank::GramProblem<V>& problem);
template <class V>
void run(Engine& engine, const lowrank::SketchProblem<V>& problem);
void run(Engine& engine, const lowrank::Int8Problem& problem);
void run(Engine& engine, const lowrank::ReadBackProblem& problem);

}  // namespace shoal::cuda
#endif
