// Matrix products and triangular solves on views.
#pragma once

#include "lra/problems.hpp"

namespace shoal::lowrank {

/// c = alpha a b + beta c by GEMM, for views without lists that are contiguous one way.
template <class V>
void multiply(Engine& engine, In<V> a, In<V> b, View<V> c, double alpha = 1, double beta = 0);

/// The same with a^H in the place of a.
template <class V>
void multiply_adjoint(Engine& engine, In<V> a, In<V> b, View<V> c, double alpha = 1, double beta = 0);

/// Solves the problem by the back end's own kernel or by GEMM, whichever is faster.
template <class V>
void update(Engine& engine, const UpdateProblem<V>& problem);

/// y^H y.
template <class V>
Matrix<V> gram_of(Engine& engine, View<const V> y);

/// x = upper^-H x, for matrices in column order and a real diagonal.
template <class V>
void solve_adjoint(Engine& engine, In<V> upper, View<V> x);

}  // namespace shoal::lowrank
