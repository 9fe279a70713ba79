// The rules that turn what elimination saw into `info`, and pivots into a determinant.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numbers>

#include "core/exponent.hpp"
#include "shoal/report.hpp"

namespace shoal {

struct Findings {
  bool input_finite = true;
  std::int32_t zero_pivot = 0;  ///< the first, counting from 1
  bool ill_conditioned = false;
  bool result_finite = true;
};

/// The first rule that applies.
constexpr std::int32_t verdict(const Findings& findings, Index n) {
  if (!findings.input_finite) return info::not_finite;
  if (findings.zero_pivot != 0) return findings.zero_pivot;
  if (findings.ill_conditioned) return static_cast<std::int32_t>(n + 1);
  return findings.result_finite ? info::good : info::failed_check;
}

/// Whether a matrix with this `info` has a result, as opposed to NaN.
constexpr bool has_result(std::int32_t code, Index n) {
  return code == info::good || code == info::failed_check || code == n + 1;
}

/// 1 / (|A| |X|) without overflow on the way; NaN where either norm is not finite.
SHOAL_PORTABLE inline double reciprocal_condition(double norm_a, double norm_x) {
  return is_finite(norm_a) && is_finite(norm_x) ? 1 / (norm_a * norm_x) : not_a_number<double>();
}

template <Scalar T>
constexpr bool wants_determinant(const Report<T>& report) {
  return report.sign != nullptr || report.logabsdet != nullptr;
}

/// A product of pivots as mantissa * 2^exponent, which neither overflows nor underflows. V is double or
/// Complex<double>.
template <class V>
struct Determinant {
  V mantissa = V(1);
  int exponent = 0;

  SHOAL_PORTABLE void multiply(V pivot) {
    normalise();
    mantissa = mantissa * normalised(pivot);
  }

  SHOAL_PORTABLE void normalise() { mantissa = normalised(mantissa); }

  /// As NumPy's slogdet: 0 and -inf for a singular matrix, NaN for non-finite input. Either pointer may be null.
  template <class Sign>
  SHOAL_PORTABLE void write(const Findings& findings, Sign* sign, double* logabsdet) const {
    const double size = modulus(mantissa);
    V phase = mantissa / size;
    double logarithm = std::log(size) + exponent * std::numbers::ln2;
    if (!findings.input_finite) {
      phase = not_a_number<V>();
      logarithm = not_a_number<double>();
    } else if (findings.zero_pivot != 0) {
      phase = V(0);
      logarithm = -std::numeric_limits<double>::infinity();
    }
    if (sign != nullptr) store(sign, phase);
    if (logabsdet != nullptr) *logabsdet = logarithm;
  }

 private:
  /// Near 1, or 2^-52 at least. It has no branch, since a GPU waits for its instructions after each jump.
  SHOAL_PORTABLE V normalised(V x) {
    const int largest = std::max(exponent_of(real_part(x)), exponent_of(imag_part(x)));
    const int shift = std::min(std::max(largest, 1 - exponent_bias), exponent_bias - 1);
    exponent += shift;
    return x * power_of_two(-shift);
  }
};

}  // namespace shoal
