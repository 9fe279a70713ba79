// The checks of portable/residual.hpp in one pass over memory, for matrices that fit in a GPU's shared memory.
#pragma once

#include "portable/residual.hpp"

namespace shoal::cuda {

/// Whether the two below serve this engine and order.
template <Scalar T>
bool checks_on_chip(shoal::Engine& engine, Index n);

template <Scalar T>
void check_inverse_on_chip(shoal::Engine& engine, MatrixBatch<const T> a, MatrixBatch<const T> x, Check check);

template <Scalar T>
void check_factors_on_chip(shoal::Engine& engine, MatrixBatch<const T> a, MatrixBatch<const T> lu,
                           VectorBatch<const std::int32_t> pivots, Check check);

}  // namespace shoal::cuda
