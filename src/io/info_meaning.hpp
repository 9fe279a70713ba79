#pragma once

#include "shoal/types.hpp"

namespace shoal::io {

/// Why a matrix of order n has this nonzero `info`.
constexpr const char* meaning_of_info(Index code, Index n) {
  switch (code) {
    case info::not_finite:
      return "NaN, Inf or a missing value in the input";
    case info::not_hermitian:
      return "not Hermitian";
    case info::no_convergence:
      return "no convergence";
    case info::failed_check:
      return "overflowed or failed a check";
    default:
      return code > n ? "singular to working precision" : "singular: a pivot is exactly zero";
  }
}

}  // namespace shoal::io
