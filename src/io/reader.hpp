// Reads a dataset's numbers into memory.
#pragma once

#include <filesystem>
#include <memory>

#include "io/dataset.hpp"
#include "io/file.hpp"

namespace shoal::io {

class Band;
struct Region;

/// A block of a logical matrix.
struct Block {
  Index row = 0;
  Index col = 0;
  Index height = 0;
  Index width = 0;
};

/// What it reads is packed, in the dataset's own order, with NaN for missing values. See `convert` for the types that
/// may be asked for. Several threads may read at once.
class Reader {
 public:
  /// The dataset must outlive the reader. Compressed chunks that span more matrices than fit in memory are decoded
  /// into `scratch_folder`.
  explicit Reader(const Dataset& dataset, std::filesystem::path scratch_folder = ".");
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  Reader(Reader&&) = delete;
  Reader& operator=(Reader&&) = delete;
  ~Reader();

  /// Matrices first .. first + count - 1.
  void read(Index first, Index count, ElementType type, void* to);

  void read_block(Index matrix, const Block& block, ElementType type, void* to);

 private:
  void read_region(const Region& region, ElementType type, std::byte* to);
  void open();
  void read_raw(const Region& region, std::byte* to) const;
  void read_through_hdf5(const Region& region, std::byte* to);
  void read_through_bands(const Region& region, std::byte* to);

  const Dataset& dataset_;
  std::filesystem::path scratch_folder_;
  std::shared_ptr<const File> raw_;
  Handle handle_;
  Index bytes_since_open_ = 0;
  Handle memory_type_;
  std::unique_ptr<Band> band_;
};

}  // namespace shoal::io
