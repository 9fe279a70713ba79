// Matrices too tall for one panel kernel. Each fills the GPU by itself, so cuSOLVER factors them one by one.
#pragma once

#include "cuda/lu/tall_panel.hpp"

namespace shoal::cuda {

/// Factors column-major matrices in place, and fills the tableau's pivots and signed pivots.
template <Scalar T>
void factor_giants(Engine& engine, const Tableau<T>& tableau);

/// Factors them and solves A X = I, for packed `x`. The tableau needs no pivots.
template <Scalar T>
void invert_giants(Engine& engine, Tableau<T> tableau, MatrixBatch<T> x);

}  // namespace shoal::cuda
