#include "job/batch/dispatcher.hpp"

#include <algorithm>
#include <bit>

namespace shoal::batch {
namespace {

/// Claims grow by a chunk for each this many ranks, which bounds the rate of messages to rank 0.
constexpr int ranks_per_chunk = 64;

/// Claims shrink toward the end, so that a rank this many times slower than the others still ends with them.
constexpr int tolerated_slowness = 6;

/// With many ranks they shrink by no more than this, or rank 0 could not answer the last claims as fast as they come.
constexpr int most_shrinkage = 8;

}  // namespace

std::vector<Index> RankReport::encode() const {
  std::vector<Index> words{Index{wants_work}, Index{halting}, Index{last}, written};
  for (const Written& each : synced) {
    words.insert(words.end(), {each.matrices.first, each.matrices.count, std::bit_cast<Index>(each.checksum)});
  }
  return words;
}

RankReport RankReport::decode(const std::vector<Index>& words) {
  RankReport report{words.at(0) != 0, words.at(1) != 0, words.at(2) != 0, words.at(3)};
  for (std::size_t i = 4; i < words.size(); i += 3) {
    report.synced.push_back({{words.at(i), words.at(i + 1)}, std::bit_cast<std::uint64_t>(words.at(i + 2))});
  }
  return report;
}

std::vector<Index> Grant::encode() const { return {matrices.first, matrices.count, Index{exhausted}, Index{halt}}; }

Grant Grant::decode(const std::vector<Index>& words) {
  return {{words.at(0), words.at(1)}, words.at(2) != 0, words.at(3) != 0};
}

Dispatcher::Dispatcher(const Plan& plan, const Sizing& sizing, int ranks, io::Checkpoint start)
    : plan_(plan),
      sizing_(sizing),
      ranks_(ranks),
      working_(ranks),
      next_(start.done),
      written_(start.done),
      checkpoint_(start) {}

Grant Dispatcher::answer(const RankReport& report) {
  halt_ = halt_ || report.halting;
  written_ += report.written;
  if (report.last) --working_;
  for (const Written& each : report.synced) beyond_checkpoint_.emplace(each.matrices.first, each);
  while (const auto next = beyond_checkpoint_.extract(checkpoint_.done)) {
    checkpoint_ = {next.mapped().matrices.end(), checkpoint_.checksum + next.mapped().checksum};
  }
  const Range claim = report.wants_work && !halt_ && next_ < plan_.count() ? next_claim() : Range{};
  return {claim, next_ == plan_.count(), halt_};
}

Range Dispatcher::next_claim() {
  Index bytes = sizing_.chunk_bytes * (1 + ranks_ / ranks_per_chunk);
  if (ranks_ > 1) {
    const double share = plan_.bytes_from(next_) / ranks_ / (sizing_.lanes + 1) / tolerated_slowness;
    const Index least = std::max(sizing_.least_claim, (bytes - sizing_.chunk_bytes) / most_shrinkage);
    bytes = std::max(least, static_cast<Index>(std::min(share, static_cast<double>(bytes))));
  }
  const Index first = next_;
  next_ = plan_.align(plan_.reach({first, plan_.count() - first}, bytes));
  return {first, next_ - first};
}

}  // namespace shoal::batch
