#include "job/batch/intake.hpp"

#include <algorithm>

#include "io/reader.hpp"

namespace shoal::batch {
namespace {

/// Turns each of `count` stored matrices of `lines` x `length` elements into its transpose.
void transpose(std::byte* data, Index count, Index lines, Index length, Index size) {
  std::vector<std::byte> copy;
  for (std::byte* matrix = data; count-- > 0; matrix += copy.size()) {
    copy.assign(matrix, matrix + lines * length * size);
    for (Index line = 0; line < lines; ++line) {
      for (Index i = 0; i < length; ++i) {
        std::copy_n(&copy[(line * length + i) * size], size, matrix + (i * lines + line) * size);
      }
    }
  }
}

}  // namespace

/// One input of one task.
class Intake::Source {
 public:
  Source(const TaskInput& input, const std::filesystem::path& scratch_folder)
      : input_(input), reader_(input.dataset, scratch_folder) {}

  void read(Range matrices, bool more_follow, std::byte* to) {
    const Index copies = input_.shared ? 1 : matrices.count;
    if (input_.dataset.count() > 1) {
      fetch(matrices, to);
      return;
    }
    const Index size = input_.item_bytes();
    if (decoded_.empty()) {
      fetch({0, 1}, to);
      if (more_follow && !input_.dataset.raw_offset) decoded_.assign(to, to + size);
    } else {
      std::ranges::copy(decoded_, to);
    }
    for (Index i = 1; i < copies; ++i) std::copy_n(to, size, to + i * size);
  }

 private:
  void fetch(Range matrices, std::byte* to) {
    const io::Dataset& dataset = input_.dataset;
    reader_.read(matrices.first, matrices.count, input_.type, to);
    if (dataset.item_axes == 2 && input_.order != dataset.order) {
      transpose(to, matrices.count, dataset.shape.end()[-2], dataset.shape.back(), io::size_of(input_.type));
    }
    if (input_.prepare) input_.prepare(to, matrices.first, matrices.count);
  }

  const TaskInput& input_;
  io::Reader reader_;
  std::vector<std::byte> decoded_;  // a single matrix that serves the whole batch
};

std::shared_ptr<Intake::Sources> Intake::open(std::size_t task) {
  if (open_sources_ && task == open_task_) return open_sources_;
  auto sources = std::make_shared<Sources>();
  for (const TaskInput& input : plan_.tasks()[task].inputs) {
    sources->push_back(std::make_unique<Source>(input, scratch_folder_));
  }
  open_task_ = task;
  return open_sources_ = sources;
}

void Intake::read(const Chunk& chunk, std::byte* buffer, std::unique_lock<std::mutex> turn) {
  for (const Piece& piece : chunk.pieces) {
    const Task& task = plan_.tasks()[piece.task];
    const std::shared_ptr<Sources> sources = open(piece.task);
    for (const bool raw : {false, true}) {
      if (raw && &piece == &chunk.pieces.back()) turn.unlock();
      for (std::size_t i = 0; i < task.inputs.size(); ++i) {
        if (task.inputs[i].dataset.raw_offset.has_value() != raw) continue;
        (*sources)[i]->read(piece.matrices, piece.matrices.end() < task.count(), buffer + piece.places[i]);
      }
    }
  }
}

}  // namespace shoal::batch
