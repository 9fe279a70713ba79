// Writes bytes into a result from any rank and any thread.
#pragma once

#include <mutex>

#include "io/file.hpp"

namespace shoal::io {

/// Direct writes need their memory, offset and length to be multiples of this.
inline constexpr Index page_bytes = 4096;

/// Writes below this size go through the page cache.
inline constexpr Index least_direct_bytes = Index{256} << 10;

/// Bytes in memory, and their place in a file.
struct Extent {
  Index offset = 0;
  std::span<std::byte> bytes;
};

class ResultWriter {
 public:
  /// `shared` says that other hosts write to the file too.
  ResultWriter(const std::filesystem::path& path, bool shared);

  /// A long run whose address equals its offset modulo `page_bytes` bypasses the page cache, which leaves little to
  /// sync.
  void write(Index offset, std::span<const std::byte> bytes);

  /// Merges short extents that follow each other in the file.
  void write(std::span<const Extent> extents);

  void read(Index offset, std::span<std::byte> bytes) const { buffered_.read(offset, bytes); }

  /// Once it has failed it always fails: the kernel reports a lost write only once.
  void sync();

 private:
  void write_buffered(Index offset, std::span<const std::byte> bytes);

  File buffered_;
  File direct_;  // not open where the file system has no direct writes
  bool needs_locks_ = false;
  std::mutex mutex_;
  std::exception_ptr sync_error_;
};

}  // namespace shoal::io
