// The C++ views as shoal.h takes them, for programs that call both interfaces on the same data.
#pragma once

#include <type_traits>

#include "shoal/report.hpp"
#include "shoal/shoal.h"
#include "shoal/views.hpp"

namespace shoal {

template <class Element>
shoal_matrices c_matrices(const MatrixBatch<Element>& v) {
  using T = std::remove_const_t<Element>;
  const int type = (is_complex<T> ? SHOAL_COMPLEX_FLOAT : SHOAL_FLOAT) + (std::is_same_v<Real<T>, float> ? 0 : 1);
  const int order = v.order == Order::row ? SHOAL_ROW_ORDER : SHOAL_COLUMN_ORDER;
  return {type, order, v.data, v.pointers, v.rows, v.cols, v.count, v.ld, v.stride, v.offset};
}

template <class Element>
shoal_vectors c_vectors(const VectorBatch<Element>& v) {
  return {v.data, v.size, v.count, v.stride};
}

template <Scalar T>
shoal_report c_report(const Report<T>& r) {
  return {r.info, r.sign, r.logabsdet, r.rcond, r.residual, r.orthogonality};
}

}  // namespace shoal
