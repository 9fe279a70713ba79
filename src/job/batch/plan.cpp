#include "job/batch/plan.hpp"

#include <algorithm>

#include "core/scalar.hpp"

namespace shoal::batch {
namespace {

constexpr Index array_alignment = 64;

Footprint footprint_of(const Task& task) {
  Footprint footprint;
  for (const TaskInput& input : task.inputs) {
    footprint.fixed += array_alignment;
    (input.shared ? footprint.fixed : footprint.each) += input.item_bytes();
  }
  for (const TaskResult& result : task.results) {
    const Index whole = io::element_count(std::array{task.count(), result.item_bytes()});
    footprint.fixed += array_alignment + (whole >= io::least_direct_bytes ? io::page_bytes : 0);
    footprint.each += result.item_bytes();
  }
  return footprint;
}

}  // namespace

Plan::Plan(std::vector<Task> tasks) : tasks_(std::move(tasks)) {
  for (const Task& task : tasks_) {
    footprints_.push_back(footprint_of(task));
    starts_.push_back(starts_.back() + task.count());
    bytes_before_.push_back(bytes_before_.back() +
                            static_cast<double>(task.count()) * static_cast<double>(footprints_.back().each));
    first_datasets_.push_back(first_datasets_.back() + task.results.size());
  }
}

std::size_t Plan::task_of(Index matrix) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(starts_, matrix) - starts_.begin()) - 1;
}

double Plan::bytes_from(Index matrix) const {
  if (matrix >= count()) return 0;
  const std::size_t task = task_of(matrix);
  return bytes_before_.back() - bytes_before_[task] -
         static_cast<double>(matrix - starts_[task]) * static_cast<double>(footprints_[task].each);
}

std::vector<io::ResultDataset> Plan::datasets() const {
  std::vector<io::ResultDataset> all;
  all.reserve(first_datasets_.back());
  for (const Task& task : tasks_) {
    for (const TaskResult& result : task.results) {
      io::Shape shape = task.batch;
      shape.insert(shape.end(), result.item.begin(), result.item.end());
      all.push_back({(task.group + "/").append(result.name), result.type, std::move(shape), result.order,
                     result.threshold, result.index_base});
    }
  }
  return all;
}

Index Plan::file_offset(const Piece& piece, std::size_t result) const {
  return offsets_[first_datasets_[piece.task] + result] +
         piece.matrices.first * tasks_[piece.task].results[result].item_bytes();
}

Index Plan::reach(Range matrices, Index bytes) const {
  Index end = matrices.first;
  while (end < matrices.end()) {
    const std::size_t task = task_of(end);
    const Footprint& footprint = footprints_[task];
    const Index left = std::min(starts_[task + 1], matrices.end()) - end;
    const Index taken = std::clamp<Index>((bytes - footprint.fixed) / footprint.each, 0, left);
    end += taken;
    if (taken < left) break;
    bytes -= footprint.of(taken);
  }
  return std::max(end, matrices.first + 1);
}

Index Plan::align(Index matrix) const {
  if (matrix >= count()) return count();
  const std::size_t task = task_of(matrix);
  const Index within = matrix - starts_[task];
  std::pair<Index, Index> widest{within, within + 1};
  for (const TaskInput& input : tasks_[task].inputs) {
    if (input.dataset.count() == 1) continue;
    const auto band = input.dataset.band(within);
    if (band.second - band.first > widest.second - widest.first) widest = band;
  }
  return widest.first == within ? matrix : starts_[task] + widest.second;
}

Chunk Plan::cut(Range matrices, Index bytes) const {
  Chunk chunk{{matrices.first, reach(matrices, bytes) - matrices.first}};
  for (Index first = matrices.first; first < chunk.matrices.end();) {
    const std::size_t task = task_of(first);
    const Index count = std::min(starts_[task + 1], chunk.matrices.end()) - first;
    Piece& piece = chunk.pieces.emplace_back(Piece{task, {first - starts_[task], count}});
    for (const TaskInput& input : tasks_[task].inputs) {
      piece.places.push_back(chunk.bytes);
      chunk.bytes += round_up(input.item_bytes() * (input.shared ? 1 : count), array_alignment);
    }
    first += count;
  }
  chunk.input_bytes = chunk.bytes;
  for (Piece& piece : chunk.pieces) {
    const std::vector<TaskResult>& results = tasks_[piece.task].results;
    for (std::size_t result = 0; result < results.size(); ++result) {
      const Index size = results[result].item_bytes() * piece.matrices.count;
      // A long array lies in its page as it will in the file, which allows a direct write.
      if (size >= io::least_direct_bytes)
        chunk.bytes += (file_offset(piece, result) - chunk.bytes) & (io::page_bytes - 1);
      piece.places.push_back(chunk.bytes);
      chunk.bytes = round_up(chunk.bytes + size, array_alignment);
    }
  }
  return chunk;
}

std::vector<io::Extent> Plan::results_of(const Chunk& chunk, std::byte* buffer) const {
  std::vector<io::Extent> extents;
  for (const Piece& piece : chunk.pieces) {
    const Task& task = tasks_[piece.task];
    for (std::size_t result = 0; result < task.results.size(); ++result) {
      const auto size = static_cast<std::size_t>(task.results[result].item_bytes() * piece.matrices.count);
      extents.push_back({file_offset(piece, result), {buffer + piece.places[task.inputs.size() + result], size}});
    }
  }
  return extents;
}

}  // namespace shoal::batch
