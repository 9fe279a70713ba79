// One round of the pivoted Cholesky factorization: candidates are drawn, and their block is factored.
#pragma once

#include <array>

#include "core/random.hpp"
#include "lra/double_double.hpp"
#include "lra/view.hpp"

namespace shoal::lowrank {

inline constexpr int most_candidates = 128;

/// Pivots in one round. Their columns of the candidates' block must fit in a thread block's shared memory.
template <class V>
inline constexpr int most_pivots = sizeof(V) == 8 ? 64 : (sizeof(V) == 16 ? 40 : 20);

/// Marks a pivot in the remaining diagonal, which is otherwise not negative.
inline constexpr double taken = -1;

struct DiagonalSummary {
  double largest;
  double trace;
};

/// What the host reads of a round.
struct Outcome {
  DiagonalSummary at_start;  ///< of the whole factorization, over the columns that were not yet pivots
  DiagonalSummary now;       ///< before this round's pivots
  int count;
  int broken;  ///< a pivot that was given has vanished
  std::array<Index, most_pivots<double>> pivots;
};

template <class V>
struct Round {
  Outcome outcome;
  std::array<V, most_pivots<V> * most_pivots<V>> factor;

  /// The upper triangular factor of the pivots' block.
  [[nodiscard]] static constexpr View<V> triangle(Round* round, Index count) {
    return {round->factor.data(), count, count, 1, most_pivots<V>};
  }
};

/// Which candidates become pivots, and in what order.
struct PivotRule {
  int most;
  bool given;     ///< all of them, as they come
  double floor;   ///< relative to the largest diagonal entry at the start; below it there is only rounding error
  double spread;  ///< relative to the largest diagonal entry now
  double jitter;  ///< the greedy order is blurred by up to this fraction, or Kahan's matrix would mislead it
  RandomStream random;

  /// The smallest pivot to keep. Columns that were not drawn may be as large as the largest, and a far smaller pivot
  /// would give them large coefficients.
  [[nodiscard]] constexpr double threshold(const Outcome& outcome) const {
    return std::max(spread * outcome.now.largest, floor * outcome.at_start.largest);
  }

  [[nodiscard]] constexpr double weight(int candidate) const { return 1 - jitter * random.uniform(candidate); }
};

constexpr Index candidate_count(Index columns) { return std::min<Index>(most_candidates, columns + 1); }

/// Draws candidate_count(n) columns: the largest, and from each of the strata that partition the columns one in
/// proportion to the square of its remaining diagonal entry. The first may recur, and any may be a pivot already.
template <class R>
void draw_candidates(Engine& engine, View<const R> remaining, RandomStream random, Index* candidates,
                     DiagonalSummary* summary);

}  // namespace shoal::lowrank
