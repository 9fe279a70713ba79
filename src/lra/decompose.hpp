// Runs a method, checks its result on A, and tries again with more care until the tolerance is met.
#pragma once

#include "lra/method.hpp"

namespace shoal::lowrank {

template <class V>
struct Decomposition {
  Interpolation<V> interpolation;
  double error = 0;   ///< in the units of the source's batches
  double growth = 0;  ///< the largest real or imaginary part in X
  bool met = true;
  LraMethod method = LraMethod::fast;
};

/// Refuses a relative tolerance that X's precision cannot reach.
void require_reachable(double tolerance, bool single_precision);

/// With `single_precision`, X is rounded to that before it is checked.
template <class V>
Decomposition<V> decompose(const Site& site, Source<V>& source, const Goal& goal, const LraOptions& options,
                           bool single_precision);

}  // namespace shoal::lowrank
