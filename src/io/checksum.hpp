// Detects damage to the saved part of a partial file.
#pragma once

#include <cstdint>

#include "io/result_writer.hpp"

namespace shoal::io {

/// Each extent holds a multiple of 4 bytes. Checksums add up modulo 2^64, however the bytes are cut into extents.
std::uint64_t checksum(std::span<const Extent> extents);

}  // namespace shoal::io
