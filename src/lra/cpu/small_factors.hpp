// LAPACK on the host, for the k x k and k x N matrices of the SVD. All are in column order, without padding.
#pragma once

#include <vector>

#include "shoal/types.hpp"

namespace shoal::lowrank {

/// The upper Cholesky factor of a Gram matrix, with its diagonal raised by the fraction `shift`, or by more if needed.
template <class V>
std::vector<V> shifted_cholesky(const std::vector<V>& gram, Index k, double shift);

template <class V>
struct SmallSvd {
  std::vector<V> u;  ///< k x k
  std::vector<double> values;
};

/// Overwrites the k x n matrix, where k <= n, with Vh.
template <class V>
SmallSvd<V> small_svd(std::vector<V>& matrix, Index k, Index n);

}  // namespace shoal::lowrank
