// What the `precision` option means for data of type T.
#pragma once

#include "core/scalar.hpp"
#include "shoal/report.hpp"

namespace shoal {

/// Whether the arithmetic is in OtherPrecision<T>.
template <Scalar T>
constexpr bool converts(Precision precision) {
  return precision == (std::is_same_v<Real<T>, float> ? Precision::float64 : Precision::float32);
}

/// The unit roundoff of the arithmetic.
template <Scalar T>
constexpr double roundoff(Precision precision) {
  return converts<T>(precision) ? unit_roundoff<OtherPrecision<T>> : unit_roundoff<T>;
}

/// The factor by which LAPACK's tests let a residual exceed n u.
inline constexpr double residual_allowance = 30;

/// The same arrays, for the same work in another precision.
template <Scalar C, Scalar T>
constexpr Report<C> report_as(const Report<T>& report) {
  return {report.info, report.sign, report.logabsdet, report.rcond, report.residual, report.orthogonality};
}

}  // namespace shoal
