#include "job/batch/tally.hpp"

#include <algorithm>
#include <cstring>

namespace shoal::batch {
namespace {

void keep_worse(Extreme& worst, const Extreme& other) {
  if (other.badness > worst.badness || (other.badness == worst.badness && other.matrix < worst.matrix)) worst = other;
}

}  // namespace

void Tally::add(const Plan& plan, const Chunk& chunk, const std::byte* buffer) {
  for (const Piece& piece : chunk.pieces) {
    const Task& task = plan.tasks()[piece.task];
    const Index start = plan.start_of(piece.task) + piece.matrices.first;
    std::array<const double*, most_measures> measures{};
    std::size_t measured = 0;
    for (std::size_t result = 0; result < task.results.size(); ++result) {
      const Worst end = task.results[result].worst;
      if (end == Worst::unreported) continue;
      const auto* values = reinterpret_cast<const double*>(buffer + piece.places[task.inputs.size() + result]);
      for (Index i = 0; i < piece.matrices.count; ++i) {
        keep_worse(worst.at(measured), {end == Worst::largest ? values[i] : -values[i], start + i});
      }
      measures.at(measured++) = values;
    }
    const auto* info = reinterpret_cast<const std::int32_t*>(buffer + piece.places.back());
    for (Index i = 0; i < piece.matrices.count; ++i) {
      if (info[i] == info::good) continue;
      ++flagged;
      FlaggedMatrix matrix{start + i, info[i]};
      for (std::size_t m = 0; m < measured; ++m) matrix.measures.at(m) = measures.at(m)[i];
      list(matrix);
    }
  }
}

void Tally::merge(const Tally& other) {
  flagged += other.flagged;
  for (const FlaggedMatrix& matrix : other.first_flagged) list(matrix);
  for (std::size_t m = 0; m < most_measures; ++m) keep_worse(worst.at(m), other.worst.at(m));
}

void Tally::list(const FlaggedMatrix& matrix) {
  if (matrix.matrix >= first_flagged.back().matrix) return;
  first_flagged.back() = matrix;
  std::ranges::sort(first_flagged, {}, &FlaggedMatrix::matrix);
}

/// The sum of each 32-bit word times an odd weight that depends on its place, so any change of one word shows.
std::uint64_t checksum(Index offset, std::span<const std::byte> bytes) {
  constexpr std::uint32_t golden_ratio = 0x9e3779b9U;
  std::uint32_t weight = static_cast<std::uint32_t>(offset) * golden_ratio | 1U;
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < bytes.size() / 4; ++i, weight += 4 * golden_ratio) {
    std::uint32_t word = 0;
    std::memcpy(&word, &bytes[4 * i], 4);
    sum += std::uint64_t{word} * weight;
  }
  return sum;
}

std::uint64_t for_each_result(const Plan& plan, const Chunk& chunk, std::byte* buffer,
                              const std::function<void(Index, std::span<std::byte>)>& visit) {
  std::uint64_t sum = 0;
  for (const Piece& piece : chunk.pieces) {
    const Task& task = plan.tasks()[piece.task];
    for (std::size_t result = 0; result < task.results.size(); ++result) {
      const std::span bytes(buffer + piece.places[task.inputs.size() + result],
                            static_cast<std::size_t>(task.results[result].item_bytes() * piece.matrices.count));
      const Index offset = plan.file_offset(piece, result);
      visit(offset, bytes);
      sum += checksum(offset, bytes);
    }
  }
  return sum;
}

}  // namespace shoal::batch
