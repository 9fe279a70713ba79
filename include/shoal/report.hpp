// What an operation says about each matrix, besides its result.
#pragma once

#include <cstdint>

#include "shoal/types.hpp"

namespace shoal {

/// Arrays with one element per matrix, in the context's memory. Only `info` is required; what is left null is not
/// computed. Each operation's header lists the members that it fills.
template <Scalar T>
struct Report {
  std::int32_t* info = nullptr;
  Wide<T>* sign = nullptr;  ///< det A = sign * exp(logabsdet)
  double* logabsdet = nullptr;
  double* rcond = nullptr;     ///< 1 / (|A|_1 |A^-1|_1)
  double* residual = nullptr;  ///< asking for it turns the check on
  double* orthogonality = nullptr;

  /// The report from matrix `first` on.
  [[nodiscard]] constexpr Report from(Index first) const {
    const auto skip = [first](auto* array) { return array == nullptr ? array : array + first; };
    return {skip(info), skip(sign), skip(logabsdet), skip(rcond), skip(residual), skip(orthogonality)};
  }
};

}  // namespace shoal
