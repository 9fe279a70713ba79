#include "io/checksum.hpp"

#include <cstring>

namespace shoal::io {

/// The sum of each 32-bit word times an odd weight that depends on its place, so any change of one word shows.
std::uint64_t checksum(std::span<const Extent> extents) {
  constexpr std::uint32_t golden_ratio = 0x9e3779b9U;
  std::uint64_t sum = 0;
  for (const Extent& extent : extents) {
    std::uint32_t weight = static_cast<std::uint32_t>(extent.offset) * golden_ratio | 1U;
    for (std::size_t i = 0; i < extent.bytes.size() / 4; ++i, weight += 4 * golden_ratio) {
      std::uint32_t word = 0;
      std::memcpy(&word, &extent.bytes[4 * i], 4);
      sum += std::uint64_t{word} * weight;
    }
  }
  return sum;
}

}  // namespace shoal::io
