// Pivoted QR of a matrix whose rows are spread over the ranks, by Cholesky factorizations of Gram matrices.
//
// One Gram matrix resolves about 13 digits of its trace. When those are used up, Y = Z R is rewritten: Z holds nearly
// orthonormal columns Q in the pivots' places and the residuals E = Y - Q R in the others'. The Gram matrix of Z then
// resolves 13 digits of E, and eliminating Q again repairs what Q lacks in orthogonality.
#pragma once

#include "lra/cholesky.hpp"

namespace shoal::lowrank {

/// Overwrites `y`, this rank's rows. `total_rows` is the same on every rank.
template <class V>
Factor<V> factor_with_deflation(const Site& site, View<V> y, Index total_rows, const StoppingRule& rule,
                                Pivoting pivoting);

}  // namespace shoal::lowrank
