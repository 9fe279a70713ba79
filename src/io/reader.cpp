#include "io/reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "comm/failure.hpp"
#include "io/band.hpp"
#include "io/stored_type.hpp"

namespace shoal::io {
namespace {

constexpr Index chunk_cache_bytes = Index{16} << 20;
constexpr std::size_t chunk_cache_slots = 10007;  // a prime, as HDF5 asks

/// The longest run of matrices from `matrices.first` on that is a box in the batch axes.
Index leading_box(const Shape& batch, Range matrices, std::vector<hsize_t>& start, std::vector<hsize_t>& extent) {
  Index stride = element_count(batch);
  Index taken = 0;
  for (const Index length : batch) {
    stride /= length;
    const Index at = matrices.first / stride % length;
    Index steps = taken > 0 ? length : 1;
    if (taken == 0 && matrices.first % stride == 0 && matrices.count >= stride) {
      steps = std::min(matrices.count / stride, length - at);
      taken = steps * stride;
    }
    start.push_back(at);
    extent.push_back(steps);
  }
  return std::max<Index>(taken, 1);
}

template <class Part>
void decode_parts(const Decoding& decoding, std::byte* bytes, Index size) {
  const std::span parts(reinterpret_cast<Part*>(bytes), static_cast<std::size_t>(size) / sizeof(Part));
  for (const double value : decoding.missing) {
    std::ranges::replace(parts, static_cast<Part>(value), std::numeric_limits<Part>::quiet_NaN());
  }
  if (decoding.scale == 1 && decoding.offset == 0) return;
  for (Part& part : parts) part = static_cast<Part>(part * decoding.scale + decoding.offset);
}

}  // namespace

Reader::Reader(const Dataset& dataset, std::filesystem::path scratch_folder)
    : dataset_(dataset), scratch_folder_(std::move(scratch_folder)) {
  if (!dataset.raw_offset) return;
  raw_ = dataset.sources.size() == 1 ? dataset.file->bytes() : std::make_shared<File>(dataset.sources.back(), O_RDONLY);
}

Reader::~Reader() = default;

void Reader::read(Index first, Index count, ElementType type, void* to) {
  read_region(whole_matrices(dataset_, {first, count}), type, static_cast<std::byte*>(to));
}

void Reader::read_block(Index matrix, const Block& block, ElementType type, void* to) {
  Region region{{matrix, 1}, {block.row, block.height}, {block.col, block.width}};
  if (dataset_.order == Order::column || dataset_.item_axes == 1) std::swap(region.lines, region.positions);
  read_region(region, type, static_cast<std::byte*>(to));
}

void Reader::read_region(const Region& region, ElementType type, std::byte* to) {
  if (region.elements() == 0) return;
  const Index bytes = region.elements() * size_of(dataset_.type);
  std::vector<std::byte> wider(size_of(dataset_.type) > size_of(type) ? bytes : 0);
  std::byte* stored = wider.empty() ? to : wider.data();
  if (raw_) {
    read_raw(region, stored);
  } else if (region.elements() == region.matrices.count * dataset_.item_elements() &&
             Band::suits(dataset_, chunk_cache_bytes)) {
    read_through_bands(region, stored);
  } else {
    read_through_hdf5(region, stored);
  }
  if (dataset_.decoding.needed()) {
    const auto decode = real_type(dataset_.type) == ElementType::float32 ? decode_parts<float> : decode_parts<double>;
    decode(dataset_.decoding, stored, bytes);
  }
  convert(stored, dataset_.type, region.elements(), to, type);
}

void Reader::read_raw(const Region& region, std::byte* to) const {
  const Index size = size_of(dataset_.type);
  const Index line_length = dataset_.shape.back();
  const Index start = region.matrices.first * dataset_.item_elements() + region.lines.first * line_length;
  // A region is whole matrices or a part of one, so whole lines are adjacent.
  const Index runs = region.positions.count == line_length ? 1 : region.lines.count;
  const Index run = region.elements() / runs * size;
  for (Index i = 0; i < runs; ++i) {
    raw_->read(*dataset_.raw_offset + (start + i * line_length + region.positions.first) * size,
               {to + i * run, static_cast<std::size_t>(run)});
  }
}

void Reader::open() {
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS), "set up a read");
  check(H5Pset_chunk_cache(access, chunk_cache_slots, 2 * chunk_cache_bytes, 1), "set up a read");
  Handle handle(H5Dopen2(dataset_.file->id(), dataset_.path.c_str(), access), "open a dataset");
  const bool is_compound = is_complex_type(dataset_.type) && !dataset_.pair_axis;
  memory_type_ = is_compound ? interpret_type(Handle(H5Dget_type(handle), "read a type")).memory
                             : hdf5_type(real_type(dataset_.type));
  handle_ = std::move(handle);
  bytes_since_open_ = 0;
}

void Reader::read_through_hdf5(const Region& region, std::byte* to) {
  const auto lock = lock_hdf5();
  // Each source of a virtual dataset keeps a chunk cache of its own until the dataset is closed.
  if (dataset_.storage == "virtual" && bytes_since_open_ > 4 * chunk_cache_bytes) handle_ = {};
  if (!handle_.valid()) open();
  bytes_since_open_ += region.elements() * size_of(dataset_.type);
  const Handle in_file(H5Dget_space(handle_), "read a shape");
  for (Range left = region.matrices; left.count > 0;) {
    std::vector<hsize_t> start;
    std::vector<hsize_t> extent;
    const Index taken = leading_box(dataset_.batch(), left, start, extent);
    const auto add_axis = [&](Range range) {
      start.push_back(range.first);
      extent.push_back(range.count);
    };
    if (dataset_.item_axes == 2) add_axis(region.lines);
    add_axis(region.positions);
    if (dataset_.pair_axis) add_axis({0, 2});
    check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr), "select data");
    // With the same shape in memory, HDF5 copies whole runs instead of mapping each element.
    const Handle in_memory = make_dataspace({extent.begin(), extent.end()});
    if (H5Dread(handle_, memory_type_, in_memory, in_file, H5P_DEFAULT, to) < 0) {
      throw Failure(fmt::format("cannot read matrices {} to {} of {}, whose data is damaged or unreadable: {}",
                                left.first, left.first + taken - 1, dataset_.name(), hdf5_error()));
    }
    to += taken * region.lines.count * region.positions.count * size_of(dataset_.type);
    left = {left.first + taken, left.count - taken};
  }
}

void Reader::read_through_bands(const Region& region, std::byte* to) {
  const auto lock = lock_hdf5();
  for (Index first = region.matrices.first; first < region.matrices.end();) {
    const auto [begin, end] = dataset_.band(first);
    const Range part{first, std::min(end, region.matrices.end()) - first};
    if (part.count == end - begin) {
      read_through_hdf5(whole_matrices(dataset_, part), to);
    } else {
      const auto decode = [this](const Region& tile, std::byte* buffer) { read_through_hdf5(tile, buffer); };
      if (!band_) band_ = std::make_unique<Band>(dataset_, scratch_folder_, decode);
      band_->read(part, to);
    }
    to += part.count * dataset_.item_elements() * size_of(dataset_.type);
    first = part.end();
  }
}

}  // namespace shoal::io
