// The error |A - A[:, indices] x|, measured on A itself. Both calls are collective.
#pragma once

#include "lra/method.hpp"

namespace shoal::lowrank {

template <class V>
double full_error(const Site& site, const Source<V>& source, const Interpolation<V>& result);

struct ErrorEstimate {
  double value;
  double bound;  ///< the value plus four standard errors
};

/// From the residual's products with 16 Gaussian vectors.
template <class V>
ErrorEstimate probe_error(const Site& site, const Source<V>& source, const Interpolation<V>& result,
                          RandomStream random);

}  // namespace shoal::lowrank
