// Decodes chunks that span many matrices once, however few of those matrices fit in memory.
#pragma once

#include <functional>
#include <vector>

#include "io/file.hpp"
#include "io/region.hpp"

namespace shoal::io {

/// Holds one band of a dataset (see Dataset::band) in a scratch file, tile by tile. A tile is the part of each matrix
/// that one chunk covers, so any run of matrices is one read per tile.
class Band {
 public:
  using Decode = std::function<void(const Region&, std::byte*)>;

  Band(const Dataset& dataset, const std::filesystem::path& scratch_folder, Decode decode);

  /// Whether the bands of this dataset are too large for HDF5's chunk cache, and their tiles small enough for memory.
  static bool suits(const Dataset& dataset, Index cache_bytes);

  /// The matrices must lie in one band.
  void read(Range matrices, std::byte* to);

 private:
  /// Calls visit(tile of the held band, its offset in the scratch file).
  void for_each_tile(const std::function<void(const Region&, Index)>& visit) const;

  const Dataset& dataset_;
  Decode decode_;
  File scratch_;
  Range held_;
};

}  // namespace shoal::io
