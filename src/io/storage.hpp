// Where a dataset's bytes lie.
#pragma once

#include "io/dataset.hpp"

namespace shoal::io {

/// Takes `shape`, and fills `storage`, `sources`, `chunk`, and `raw_offset` if the dataset is one run of bytes. Refuses
/// it if a filter or a source is missing: HDF5 would read a missing source as zeros, without an error.
void examine_storage(hid_t handle, Dataset& dataset);

}  // namespace shoal::io
