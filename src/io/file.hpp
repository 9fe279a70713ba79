// A POSIX file, for the bytes that need not pass through HDF5.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

#include "shoal/types.hpp"

namespace shoal::io {

/// Throws a Failure that names the file and errno's cause.
[[noreturn]] void throw_file_error(const char* doing, const std::filesystem::path& path);

/// Several threads may read and write at once.
class File {
 public:
  File() = default;
  /// `flags` are open(2)'s.
  File(const std::filesystem::path& path, int flags);
  /// Takes over a descriptor.
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  File& operator=(File&& other) noexcept;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  /// Not open, with errno set, if it cannot be opened.
  static File try_open(const std::filesystem::path& path, int flags);

  /// A file without a name in `folder`, which vanishes when it is closed.
  static File scratch(const std::filesystem::path& folder);

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Index size() const;

  /// All of the bytes, or a Failure.
  void read(Index offset, std::span<std::byte> bytes) const;
  [[nodiscard]] std::string read_all() const;
  void write(Index offset, std::span<const std::byte> bytes) const;

  /// Puts what was written on stable storage.
  void sync() const;

 private:
  int descriptor_ = -1;
  std::filesystem::path path_;
};

/// Puts the names in a folder on stable storage.
void sync_folder(const std::filesystem::path& path);

/// Renames a file and puts the change of name on stable storage.
void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to);

/// "1.5 GiB"
std::string format_bytes(double bytes);

}  // namespace shoal::io
