// What the summary says about the results, gathered chunk by chunk in constant memory.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "job/batch/plan.hpp"

namespace shoal::batch {

/// A task's measures are its results with a `worst` end, in order.
inline constexpr std::size_t most_measures = 4;

struct FlaggedMatrix {
  Index matrix = std::numeric_limits<Index>::max();  ///< in the plan
  std::int32_t info = 0;
  std::array<double, most_measures> measures{};
};

struct Extreme {
  double badness = -std::numeric_limits<double>::infinity();  ///< the value, negated where the smallest is the worst
  Index matrix = -1;
};

/// Plain data, so that it can travel between ranks.
struct Tally {
  Index flagged = 0;
  std::array<FlaggedMatrix, 20> first_flagged{};  ///< in ascending order
  std::array<Extreme, most_measures> worst{};     ///< NaN aside

  /// Counts a chunk whose results are in `buffer`.
  void add(const Plan& plan, const Chunk& chunk, const std::byte* buffer);
  void merge(const Tally& other);

 private:
  void list(const FlaggedMatrix& matrix);
};

}  // namespace shoal::batch
