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

/// A checksum of bytes at this offset in the file, a multiple of 4 of them. Those of any pieces add up to the whole's.
std::uint64_t checksum(Index offset, std::span<const std::byte> bytes);

/// Calls visit(offset in the file, bytes) on each array of results in a chunk's buffer, and returns their checksum.
std::uint64_t for_each_result(const Plan& plan, const Chunk& chunk, std::byte* buffer,
                              const std::function<void(Index, std::span<std::byte>)>& visit);

}  // namespace shoal::batch
