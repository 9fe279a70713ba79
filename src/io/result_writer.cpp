#include "io/result_writer.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <vector>

#include "comm/failure.hpp"

namespace shoal::io {
namespace {

void set_lock(const File& file, short kind, Index offset, Index size) {
  const flock range{.l_type = kind, .l_whence = SEEK_SET, .l_start = offset, .l_len = size};
  if (fcntl(file.descriptor(), F_OFD_SETLKW, &range) != 0) throw_file_error("lock a part of", file.path());
}

}  // namespace

ResultWriter::ResultWriter(const std::filesystem::path& path, bool shared)
    : buffered_(path, O_RDWR), direct_(File::try_open(path, O_WRONLY | O_DIRECT)) {
  struct statfs system {};
  needs_locks_ = shared && fstatfs(buffered_.descriptor(), &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
}

void ResultWriter::write(Index offset, std::span<const std::byte> bytes) {
  const Index size = std::ssize(bytes);
  const bool in_phase = (reinterpret_cast<std::uintptr_t>(bytes.data()) - offset) % page_bytes == 0;
  if (!direct_.is_open() || size < least_direct_bytes || !in_phase) return write_buffered(offset, bytes);
  const Index head = (page_bytes - offset % page_bytes) % page_bytes;
  const Index pages = (size - head) / page_bytes * page_bytes;
  // Some file systems open a file for direct writes and then decline them. A true error recurs in what follows.
  const Index written = std::max<Index>(0, pwrite(direct_.descriptor(), &bytes[head], pages, offset + head));
  write_buffered(offset, bytes.first(head));
  write_buffered(offset + head + written, bytes.subspan(head + written));
}

void ResultWriter::write(std::span<const Extent> extents) {
  std::vector<std::byte> run;
  Index start = 0;
  for (const Extent& extent : extents) {
    if (std::ssize(extent.bytes) >= least_direct_bytes) {
      write(extent.offset, extent.bytes);
      continue;
    }
    if (extent.offset != start + std::ssize(run) || std::ssize(run) >= least_direct_bytes) {
      write_buffered(start, run);
      run.clear();
      start = extent.offset;
    }
    run.insert(run.end(), extent.bytes.begin(), extent.bytes.end());
  }
  write_buffered(start, run);
}

void ResultWriter::write_buffered(Index offset, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  const Index size = std::ssize(bytes);
  if (needs_locks_) {
    // Without a lock, an NFS client sends back whole pages, with stale bytes over those that another host wrote.
    const std::scoped_lock one_at_a_time(mutex_);
    set_lock(buffered_, F_WRLCK, offset, size);
    buffered_.write(offset, bytes);
    set_lock(buffered_, F_UNLCK, offset, size);
    return;
  }
  buffered_.write(offset, bytes);
  // Only a hint to start writing back now; sync() reports any error.
  if (size >= least_direct_bytes) sync_file_range(buffered_.descriptor(), offset, size, SYNC_FILE_RANGE_WRITE);
}

void ResultWriter::sync() {
  const std::scoped_lock one_at_a_time(mutex_);
  if (!sync_error_) sync_error_ = attempt([&] { buffered_.sync(); });
  if (sync_error_) std::rethrow_exception(sync_error_);
}

}  // namespace shoal::io
