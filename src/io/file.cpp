#include "io/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "comm/failure.hpp"

namespace shoal::io {

void throw_file_error(const char* doing, const std::filesystem::path& path) {
  const int number = errno;
  throw Failure(fmt::format("cannot {} {}: {}", doing, path.string(), std::generic_category().message(number)));
}

File::File(const std::filesystem::path& path, int flags) : File(try_open(path, flags)) {
  if (!is_open()) throw_file_error("open", path);
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (is_open()) ::close(descriptor_);
}

File File::try_open(const std::filesystem::path& path, int flags) {
  File file;
  file.path_ = path;
  file.descriptor_ = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  return file;
}

File File::scratch(const std::filesystem::path& folder) {
  std::string name = folder / ".shoal-scratch-XXXXXX";
  File file;
  file.descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (!file.is_open()) throw_file_error("create a scratch file in", folder);
  file.path_ = name;
  std::filesystem::remove(name);
  return file;
}

Index File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) throw_file_error("find the size of", path_);
  return status.st_size;
}

void File::read(Index offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t got = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw_file_error("read", path_);
    if (got == 0) throw Failure(fmt::format("cannot read {}: it is truncated before byte {}", path_.string(), offset));
    bytes = bytes.subspan(static_cast<std::size_t>(got));
    offset += got;
  }
}

std::string File::read_all() const {
  std::string bytes(static_cast<std::size_t>(size()), '\0');
  read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void File::write(Index offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t put = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (put < 0 && errno == EINTR) continue;
    if (put < 0) throw_file_error("write", path_);
    bytes = bytes.subspan(static_cast<std::size_t>(put));
    offset += put;
  }
}

void File::sync() const {
  if (fdatasync(descriptor_) != 0) throw_file_error("sync", path_);
}

void sync_folder(const std::filesystem::path& path) {
  const File folder(path, O_RDONLY | O_DIRECTORY);
  // EINVAL: this file system has nothing to sync for a folder.
  if (fsync(folder.descriptor()) != 0 && errno != EINVAL) throw_file_error("sync", path);
}

void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw_file_error("create", to);
  sync_folder(std::filesystem::absolute(to).parent_path());
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units.at(unit));
}

}  // namespace shoal::io
