// BLAS and LAPACK, with std::complex as their complex type.
#pragma once

#include <cblas.h>

#include <complex>
#include <tuple>

// NOLINTBEGIN(readability-identifier-naming): LAPACKE's names
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
// NOLINTEND(readability-identifier-naming)
#include <lapacke.h>

#include "core/matrix_ref.hpp"

namespace shoal::cpu {

/// The one of a routine's s, d, c and z forms that takes T.
template <Scalar T, class... Routines>
constexpr auto routine_for(Routines... routines) {
  return std::get<(is_complex<T> ? 2 : 0) + (std::is_same_v<Real<T>, double> ? 1 : 0)>(std::tuple(routines...));
}

/// CBLAS takes real scalars by value and complex ones by address.
template <Scalar T>
auto blas_scalar(const T& x) {
  if constexpr (is_complex<T>) {
    return &x;
  } else {
    return x;
  }
}

/// The front end has refused sizes that do not fit.
constexpr int blas_int(Index size) { return static_cast<int>(size); }

constexpr CBLAS_ORDER blas_order(Order order) { return order == Order::row ? CblasRowMajor : CblasColMajor; }

}  // namespace shoal::cpu
