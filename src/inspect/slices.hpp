#pragma once

#include <functional>
#include <span>

#include "io/hdf5.hpp"

namespace shoal::inspect {

/// Reads a numeric dataset of any shape as doubles, in row order and at most `most` at a time. `take` gets the
/// position of each slice's first value.
void for_each_slice(hid_t dataset, const std::function<void(Index, std::span<const double>)>& take,
                    Index most = Index{1} << 20);

/// The index along each axis of a position in row order.
io::Shape unravel(Index position, const io::Shape& shape);

io::Shape dataset_shape(hid_t dataset);

}  // namespace shoal::inspect
