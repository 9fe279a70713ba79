#include "job/lra/panel.hpp"

#include <algorithm>

#include "comm/failure.hpp"
#include "comm/signals.hpp"
#include "core/scalar.hpp"

namespace shoal::lra_job {
namespace {

void stop_if_requested() {
  if (stop_requested()) throw Stopped("stopped by a signal; lra starts over when it is run again");
}

}  // namespace

io::Block lines_of(io::Block block, Select select, Index first, Index count) {
  if (select == Select::rows) return {block.row, block.col + first, block.height, count};
  return {block.row + first, block.col, count, block.width};
}

void Panel::hold(const io::Block& block) {
  stop_if_requested();
  if (block.row == held_.row && block.col == held_.col && block.height == held_.height && block.width == held_.width) {
    return;
  }
  const Index bytes = block.height * block.width * io::size_of(place_.dataset->type);
  context_->synchronize();  // so that the clock does not count kernels as reading
  if (bytes > capacity_) {
    memory_ = {};
    memory_ = context_->allocate<std::byte>(bytes);
    capacity_ = bytes;
  }
  clock_->time(io::Stage::read, [&] { load(block); });
  held_ = block;
}

/// A few stored lines at a time, so that the way to a GPU takes little host memory.
void Panel::load(const io::Block& block) {
  constexpr Index step_bytes = Index{32} << 20;
  const io::Dataset& dataset = *place_.dataset;
  const bool by_rows = dataset.order == Order::row;
  const bool staged = context_->device() == Device::gpu;
  const Index lines = by_rows ? block.height : block.width;
  const Index line_bytes = (by_rows ? block.width : block.height) * io::size_of(dataset.type);
  const Index chunk_lines = dataset.chunk.empty() ? 1 : dataset.chunk[dataset.shape.size() - 2];
  const Index step = round_up(std::max<Index>(1, step_bytes / line_bytes), chunk_lines);
  for (Index first = 0; first < lines;) {
    stop_if_requested();
    const Index in_file = (by_rows ? block.row : block.col) + first;  // steps end where the file's chunks do
    const Index count = std::min(step - in_file % chunk_lines, lines - first);
    std::byte* to = memory_.get() + first * line_bytes;
    if (staged) staging_.resize(count * line_bytes);
    place_.reader->read_block(place_.matrix, lines_of(block, by_rows ? Select::columns : Select::rows, first, count),
                              dataset.type, staged ? staging_.data() : to);
    if (staged) context_->copy(staging_.data(), count * line_bytes, to);
    first += count;
  }
}

}  // namespace shoal::lra_job
