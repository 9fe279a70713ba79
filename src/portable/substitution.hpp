// The steps around a back end's getrs.
#pragma once

#include <cstdint>

#include "core/engine.hpp"
#include "core/problems.hpp"

namespace shoal {

/// Whether `substitute` copies the right-hand sides side by side, to read one shared factorization only once.
template <Scalar T>
constexpr bool merges(const GetrsProblem<T>& problem) {
  constexpr Index largest_reread = 16;
  return problem.lu.count == 1 && problem.pivots.count == 1 && problem.x.count > 1 && problem.x.rows > largest_reread &&
         problem.x.cols > 0 && problem.x.cols < problem.x.rows;
}

/// Runs the problem. Where it merges, that takes workspace the size of X.
template <Scalar T>
void substitute(Engine& engine, const GetrsProblem<T>& problem);

/// What getrf and the condition estimate said of each matrix, or of the one that all share.
struct FactorReport {
  VectorBatch<const std::int32_t> info;
  const double* rcond;  ///< may be null
  double least_rcond;
};

/// Folds that into the `info` of `count` solutions of order n, and copies rcond where it was estimated.
void merge_reports(Engine& engine, FactorReport factors, Index count, Index n, std::int32_t* info, double* rcond);

}  // namespace shoal
