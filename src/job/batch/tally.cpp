#include "job/batch/tally.hpp"

#include <algorithm>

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

}  // namespace shoal::batch
