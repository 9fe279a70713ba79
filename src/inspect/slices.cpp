#include "inspect/slices.hpp"

#include <algorithm>
#include <vector>

namespace shoal::inspect {
namespace {

constexpr const char* reading = "read a result";

}  // namespace

io::Shape dataset_shape(hid_t dataset) { return io::shape_of(io::Handle(H5Dget_space(dataset), reading)); }

io::Shape unravel(Index position, const io::Shape& shape) {
  io::Shape index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

void for_each_slice(hid_t dataset, const std::function<void(Index, std::span<const double>)>& take, Index most) {
  const io::Handle space(H5Dget_space(dataset), reading);
  const io::Shape shape = io::shape_of(space);
  const Index total = io::element_count(shape);
  std::vector<double> values;
  for (Index first = 0; first < total; first += std::ssize(values)) {
    // Whole axes from the last one on, then as much of the next as fits.
    const io::Shape start = unravel(first, shape);
    io::Shape extent(shape.size(), 1);
    Index count = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      extent[axis] = std::min(shape[axis] - start[axis], most / count);
      count *= extent[axis];
      if (extent[axis] < shape[axis]) break;
    }
    if (count < total) {
      const std::vector<hsize_t> from(start.begin(), start.end());
      const std::vector<hsize_t> size(extent.begin(), extent.end());
      io::check(H5Sselect_hyperslab(space, H5S_SELECT_SET, from.data(), nullptr, size.data(), nullptr), reading);
    }
    values.resize(static_cast<std::size_t>(count));
    io::check(H5Dread(dataset, H5T_NATIVE_DOUBLE, io::make_dataspace(extent), space, H5P_DEFAULT, values.data()),
              reading);
    take(first, values);
  }
}

}  // namespace shoal::inspect
