// A job's tasks as one sequence of matrices, and its division into chunks.
#pragma once

#include <vector>

#include "io/region.hpp"
#include "io/result_format.hpp"
#include "io/result_writer.hpp"
#include "job/batch/task.hpp"

namespace shoal::batch {

using io::Range;

/// The part of a chunk that belongs to one task.
struct Piece {
  std::size_t task = 0;
  Range matrices;             ///< counted within the task
  std::vector<Index> places;  ///< in the chunk's buffer: each input, then each result
};

/// Matrices that travel together in one buffer, which holds all their inputs and then all their results.
struct Chunk {
  Range matrices;
  std::vector<Piece> pieces;
  Index input_bytes = 0;
  Index bytes = 0;
};

/// The bytes of buffer that a run of a task's matrices takes.
struct Footprint {
  Index fixed = 0;  ///< shared operands and padding
  Index each = 0;

  [[nodiscard]] Index of(Index count) const { return fixed + count * each; }
};

class Plan {
 public:
  explicit Plan(std::vector<Task> tasks);

  [[nodiscard]] const std::vector<Task>& tasks() const { return tasks_; }
  [[nodiscard]] const Footprint& footprint(std::size_t task) const { return footprints_[task]; }
  [[nodiscard]] Index count() const { return starts_.back(); }
  [[nodiscard]] Index start_of(std::size_t task) const { return starts_[task]; }
  [[nodiscard]] std::size_t task_of(Index matrix) const;

  /// The bytes that all matrices from `matrix` on read and write.
  [[nodiscard]] double bytes_from(Index matrix) const;

  /// Every task's results, in order.
  [[nodiscard]] std::vector<io::ResultDataset> datasets() const;
  /// Takes their offsets in the file, which `cut` and `results_of` need.
  void locate(std::vector<Index> offsets) { offsets_ = std::move(offsets); }

  /// The end of the longest start of `matrices` that fits in `bytes`. It holds one matrix at least.
  [[nodiscard]] Index reach(Range matrices, Index bytes) const;

  /// The first boundary from `matrix` on that splits none of the input's chunks, so that one rank decodes each.
  [[nodiscard]] Index align(Index matrix) const;

  /// Lays out the matrices that `reach` gives.
  [[nodiscard]] Chunk cut(Range matrices, Index bytes) const;

  /// Each array of results in the chunk's buffer, with its place in the file.
  [[nodiscard]] std::vector<io::Extent> results_of(const Chunk& chunk, std::byte* buffer) const;

 private:
  [[nodiscard]] Index file_offset(const Piece& piece, std::size_t result) const;

  std::vector<Task> tasks_;
  std::vector<Footprint> footprints_;
  std::vector<Index> starts_{0};
  std::vector<double> bytes_before_{0};
  std::vector<std::size_t> first_datasets_{0};
  std::vector<Index> offsets_;
};

}  // namespace shoal::batch
