// Writes bytes into a result from any rank and any thread.
#pragma once

#include <map>
#include <mutex>
#include <vector>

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
  /// sync. Short runs are held back, until `sync` at the latest. No two writes may overlap.
  void write(Index offset, std::span<const std::byte> bytes);

  /// What an earlier run wrote.
  void read(Index offset, std::span<std::byte> bytes) const { buffered_.read(offset, bytes); }

  /// Once it has failed it always fails: the kernel reports a lost write only once.
  void sync();

 private:
  void hold(Index offset, std::span<const std::byte> bytes);
  void flush();
  void write_buffered(Index offset, std::span<const std::byte> bytes);

  File buffered_;
  File direct_;  // not open where the file system has no direct writes
  bool needs_locks_ = false;

  std::mutex held_mutex_;
  std::map<Index, std::vector<std::byte>> held_;  // by offset
  Index held_bytes_ = 0;

  std::recursive_mutex file_mutex_;
  std::exception_ptr lost_;
};

}  // namespace shoal::io
