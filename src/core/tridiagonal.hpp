// The scalar steps of Householder reduction and of the implicit QL algorithm. `Math` gives each back end's own
// reciprocal(x) and reciprocal_root(x).
#pragma once

#include <cmath>
#include <limits>

#include "core/scalar.hpp"

namespace shoal {

/// The least square that has all its digits.
template <class R>
inline constexpr R least_square = std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon();

/// H = I - tau v v^H with v = (1, scale x_1, scale x_2, ...), such that H^H x = (beta, 0, 0, ...) with a real beta.
template <class V, class Math>
struct Reflector {
  using R = Real<V>;

  V tau = R(0);
  V scale = R(0);
  R beta = 0;

  /// x is a column of a matrix of norm 1 or more, so one whose squares could underflow is as good as zero.
  SHOAL_PORTABLE Reflector(V x0, R squared_norm) {
    if (squared_norm < least_square<R>) return;
    const R inverse_beta = std::copysign(Math::reciprocal_root(squared_norm), -real_part(x0));
    beta = squared_norm * inverse_beta;
    tau = V(1) - x0 * inverse_beta;
    scale = Math::reciprocal(tau) * -inverse_beta;
  }
};

/// With y = A v, H^H A H = A - v w^H - w v^H for this w.
template <class V>
SHOAL_PORTABLE V update_vector(V tau, V v, V y, Real<V> v_dot_y) {
  return multiply_add(tau, y, v * (Real<V>(-0.5) * squared_modulus(tau) * v_dot_y));
}

template <class R>
struct alignas(2 * sizeof(R)) BandRow {
  R diagonal;
  R off;  ///< joins this row to the next
};

/// One QL step with Wilkinson's shift: a rotation for each row of a block, from the last but one up to the first.
template <class R, class Math>
class QlSweep {
 public:
  R cosine = 1;
  R sine = 1;

  SHOAL_PORTABLE QlSweep(const BandRow<R>* top, R last_diagonal) : below_(last_diagonal), g_(below_ - shift(top)) {}

  /// Finds the rotation of this row with the one below, and returns what that one becomes.
  SHOAL_PORTABLE BandRow<R> step(BandRow<R> row) {
    const R bulge = sine * row.off;
    const R rest = cosine * row.off;
    const R squared = bulge * bulge + g_ * g_;
    const R inverse = Math::reciprocal_root(squared);
    sine = bulge * inverse;
    cosine = g_ * inverse;
    const R shifted = below_ - moved_;
    const R r = (row.diagonal - shifted) * sine + (rest + rest) * cosine;
    moved_ = sine * r;
    g_ = cosine * r - rest;
    below_ = row.diagonal;
    return {shifted + moved_, squared * inverse};
  }

  /// What the first row becomes.
  [[nodiscard]] SHOAL_PORTABLE BandRow<R> top() const { return {below_ - moved_, g_}; }

 private:
  /// The eigenvalue of the leading 2 x 2 block that is nearer to its first element.
  SHOAL_PORTABLE static R shift(const BandRow<R>* top) {
    const BandRow<R> first = top[0];
    const R half_gap = (top[1].diagonal - first.diagonal) / 2;
    const R squared = half_gap * half_gap + first.off * first.off;
    const R radius = std::copysign(squared * Math::reciprocal_root(squared), half_gap);
    return first.diagonal - first.off * first.off * Math::reciprocal(half_gap + radius);
  }

  R below_;
  R g_;
  R moved_ = 0;
};

}  // namespace shoal
