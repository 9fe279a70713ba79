// What the two methods are asked for, and what they give.
#pragma once

#include <vector>

#include "lra/cholesky.hpp"
#include "lra/source.hpp"

namespace shoal::lowrank {

struct Goal {
  double tolerance;
  bool absolute;
  Index max_rank;  ///< at most the matrix's smaller dimension
  Index oversample;

  /// The error that is allowed of a matrix with this norm, both after `scale`.
  [[nodiscard]] double allowed(double norm, double scale) const { return tolerance * (absolute ? scale : norm); }
};

struct Attempt {
  Pivoting pivoting;
  double aim;  ///< the fraction of the tolerance to aim at

  [[nodiscard]] StoppingRule rule(const Goal& goal, double norm, double scale) const {
    const double allowed = aim * goal.allowed(norm, scale);
    return {allowed * allowed, goal.max_rank, goal.oversample};
  }
};

/// A ~ A[:, indices] x, before its check. Norms are those of the source's batches.
template <class V>
struct Interpolation {
  std::vector<Index> indices;
  Matrix<V> x;
  std::vector<double> predicted;  ///< the error after each pivot
  double norm = 0;                ///< of A
  bool sketched = false;
};

/// Keeps as many pivots as the factor has chosen, or else all, and solves R11 x = R for them.
template <class V>
Interpolation<Wide<V>> interpolate(const Site& site, const Factor<V>& factor, const StoppingRule& rule, Index columns,
                                   double norm);

/// In double precision, on a sketch where A is tall, with deflation to get past the Gram matrix's rounding errors.
template <class V>
Interpolation<V> fast_method(const Site& site, Source<V>& source, const Goal& goal, const Attempt& attempt);

/// From the exact Gram matrix of A rounded to integers.
template <class V>
Interpolation<V> exact_method(const Site& site, Source<V>& source, const Goal& goal, const Attempt& attempt,
                              Int8Scheme scheme);

/// The memory that the exact method holds for this many columns.
template <class V>
double exact_method_bytes(Index columns);

}  // namespace shoal::lowrank
