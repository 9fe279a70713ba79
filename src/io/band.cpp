#include "io/band.hpp"

#include <algorithm>
#include <cstring>

namespace shoal::io {
namespace {

Region first_tile(const Dataset& dataset) {
  Region tile = whole_matrices(dataset, {0, dataset.band(0).second});
  const std::size_t last = dataset.shape.size() - 1;
  if (dataset.item_axes == 2) tile.lines.count = std::min(tile.lines.count, dataset.chunk[last - 1]);
  tile.positions.count = std::min(tile.positions.count, dataset.chunk[last]);
  return tile;
}

}  // namespace

Band::Band(const Dataset& dataset, const std::filesystem::path& scratch_folder, Decode decode)
    : dataset_(dataset), decode_(std::move(decode)), scratch_(File::scratch(scratch_folder)) {}

bool Band::suits(const Dataset& dataset, Index cache_bytes) {
  if (dataset.chunk.empty()) return false;
  const Region tile = first_tile(dataset);
  const Index cache = cache_bytes / size_of(dataset.type);
  return tile.matrices.count > 1 && tile.matrices.count * dataset.item_elements() > cache &&
         tile.elements() <= std::max(4 * cache, element_count(dataset.chunk));
}

void Band::for_each_tile(const std::function<void(const Region&, Index)>& visit) const {
  const Region all = whole_matrices(dataset_, held_);
  const Region step = first_tile(dataset_);
  Index offset = 0;
  for (Index line = 0; line < all.lines.count; line += step.lines.count) {
    for (Index position = 0; position < all.positions.count; position += step.positions.count) {
      const Region tile{held_,
                        {line, std::min(step.lines.count, all.lines.count - line)},
                        {position, std::min(step.positions.count, all.positions.count - position)}};
      visit(tile, offset);
      offset += tile.elements() * size_of(dataset_.type);
    }
  }
}

void Band::read(Range matrices, std::byte* to) {
  const Index size = size_of(dataset_.type);
  std::vector<std::byte> buffer;
  if (matrices.first < held_.first || matrices.first >= held_.end()) {
    const auto [begin, end] = dataset_.band(matrices.first);
    held_ = {begin, end - begin};
    try {
      for_each_tile([&](const Region& tile, Index offset) {
        buffer.resize(static_cast<std::size_t>(tile.elements() * size));
        decode_(tile, buffer.data());
        scratch_.write(offset, buffer);
      });
    } catch (...) {
      held_ = {};
      throw;
    }
  }
  const Index line_length = dataset_.shape.back();
  for_each_tile([&](const Region& tile, Index offset) {
    const Index run = tile.positions.count * size;
    buffer.resize(static_cast<std::size_t>(matrices.count * tile.lines.count * run));
    scratch_.read(offset + (matrices.first - held_.first) * tile.lines.count * run, buffer);
    const std::byte* from = buffer.data();
    for (Index matrix = 0; matrix < matrices.count; ++matrix) {
      std::byte* start = to + (matrix * dataset_.item_elements() + tile.positions.first) * size;
      for (Index line = tile.lines.first; line < tile.lines.end(); ++line, from += run) {
        std::memcpy(start + line * line_length * size, from, static_cast<std::size_t>(run));
      }
    }
  });
}

}  // namespace shoal::io
