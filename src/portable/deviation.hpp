// The relative distance between two results.
#pragma once

#include "portable/residual.hpp"

namespace shoal {

/// Records |theirs - ours|_F / |ours|_F for each of our matrices.
template <Scalar T>
void check_deviation(Engine& engine, MatrixBatch<const T> ours, MatrixBatch<const T> theirs, Check check);

}  // namespace shoal
