// cuBLAS's names for the four scalar types.
#pragma once

#include <cublas_v2.h>

#include <tuple>

#include "shoal/types.hpp"

namespace shoal::cuda {

/// The one of four things, in the order S, D, C, Z, that belongs to T.
template <Scalar T, class... Choice>
constexpr auto by_type(Choice... choices) {
  return std::get<2 * is_complex<T> + std::is_same_v<Real<T>, double>>(std::tuple(choices...));
}

template <Scalar T>
using VendorScalar = decltype(by_type<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

template <Scalar T>
VendorScalar<T> vendor_scalar(T x) {
  if constexpr (is_complex<T>) {
    return {x.real(), x.imag()};
  } else {
    return x;
  }
}

/// The same address, as cuBLAS and cuSOLVER type it.
template <Scalar T>
VendorScalar<T>* vendor_cast(const T* address) {
  return reinterpret_cast<VendorScalar<T>*>(const_cast<T*>(address));
}

template <Scalar T>
VendorScalar<T>* const* vendor_cast(const T* const* addresses) {
  return reinterpret_cast<VendorScalar<T>* const*>(const_cast<T* const*>(addresses));
}

}  // namespace shoal::cuda
