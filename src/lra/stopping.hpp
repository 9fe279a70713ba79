// The choice of the rank. `tails[k]` is the squared error that the factorization sees after k pivots.
#pragma once

#include <optional>
#include <vector>

#include "shoal/types.hpp"

namespace shoal::lowrank {

struct StoppingRule {
  double allowed;  ///< squared error
  Index most;
  Index oversample;
  Index sketch_rows = 0;  ///< 0 without a sketch

  /// The squared error to expect on A. A sketch of s rows sees only (s - k) / s of the best error, and the
  /// coefficients that are fitted to it raise the error by the inverse of that.
  [[nodiscard]] double predicted(double tail, Index k) const;

  [[nodiscard]] bool met(double tail, Index k) const;

  /// The rank, or nothing while more pivots are needed.
  [[nodiscard]] std::optional<Index> rank(const std::vector<double>& tails) const;

  /// Whether the error falls so slowly that A itself would give a clearly lower rank than the sketch.
  [[nodiscard]] bool sketch_wastes_pivots(const std::vector<double>& tails) const;
};

}  // namespace shoal::lowrank
