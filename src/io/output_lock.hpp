// Keeps a second job away from an output for as long as the first one lives.
#pragma once

#include <filesystem>
#include <thread>

#include "io/file.hpp"

namespace shoal::io {

/// A lock on a small file, which the kernel drops when its holder dies. Some file systems have no locks, or locks
/// that only one host sees, so the holder also keeps a heartbeat in the file.
class OutputLock {
 public:
  /// Refuses if a live job holds `path`. `output` is for messages.
  OutputLock(const std::filesystem::path& path, const std::string& output);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  OutputLock(OutputLock&&) = delete;
  OutputLock& operator=(OutputLock&&) = delete;
  ~OutputLock();

 private:
  [[nodiscard]] bool take_over() const;
  void beat(Index count) const;

  File file_;
  std::jthread heart_;
};

}  // namespace shoal::io
