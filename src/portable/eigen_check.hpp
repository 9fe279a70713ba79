// The check of eigenpairs, in double: residual, orthogonality and the info that follows from them.
#pragma once

#include "core/eigen.hpp"
#include "core/engine.hpp"

namespace shoal {

/// Whose eigenpairs they are, which decides what `info` says beforehand.
enum class PairsFrom {
  caller,  ///< nothing
  solver,  ///< the outcome of EighProblem; a matrix without a result gets NaN for both checks
  retry,   ///< only those with failed_check are checked again
};

struct EigenCheck {
  PairsFrom source;
  double residual_limit;
  double orthogonality_limit;
  std::int32_t* info;
  double* residual;       ///< may be null
  double* orthogonality;  ///< may be null
};

template <Scalar T>
void check_eigenpairs(Engine& engine, const Eigenpairs<T>& pairs, const EigenCheck& check);

}  // namespace shoal
