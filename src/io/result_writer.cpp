#include "io/result_writer.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "comm/failure.hpp"

namespace shoal::io {
namespace {

constexpr Index most_held_bytes = Index{4} << 20;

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
  if (size < least_direct_bytes) return hold(offset, bytes);
  if (!direct_.is_open() || !in_phase) return write_buffered(offset, bytes);
  const Index head = (page_bytes - offset % page_bytes) % page_bytes;
  const Index pages = (size - head) / page_bytes * page_bytes;
  // Some file systems open a file for direct writes and then decline them. A true error recurs in what follows.
  const Index end = head + std::max<Index>(0, pwrite(direct_.descriptor(), &bytes[head], pages, offset + head));
  hold(offset, bytes.first(head));
  if (size - end < least_direct_bytes) return hold(offset + end, bytes.subspan(end));
  write_buffered(offset + end, bytes.subspan(end));
}

/// A buffered write locks the file against direct ones, which drains the disk's queue. So short runs are gathered, and
/// merged with the run that they follow.
void ResultWriter::hold(Index offset, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  {
    const std::scoped_lock lock(held_mutex_);
    const auto next = held_.upper_bound(offset);
    const bool follows =
        next != held_.begin() && std::prev(next)->first + std::ssize(std::prev(next)->second) == offset;
    std::vector<std::byte>& run = follows ? std::prev(next)->second : held_[offset];
    run.insert(run.end(), bytes.begin(), bytes.end());
    held_bytes_ += std::ssize(bytes);
    if (held_bytes_ < most_held_bytes) return;
  }
  flush();
}

void ResultWriter::flush() {
  const std::scoped_lock one_at_a_time(file_mutex_);
  std::unique_lock lock(held_mutex_);
  const auto runs = std::exchange(held_, {});
  held_bytes_ = 0;
  lock.unlock();
  // These runs may be other threads', which must not take a later sync for success.
  if (!lost_) {
    lost_ = attempt([&] {
      for (const auto& [offset, bytes] : runs) write_buffered(offset, bytes);
    });
  }
  if (lost_) std::rethrow_exception(lost_);
}

void ResultWriter::write_buffered(Index offset, std::span<const std::byte> bytes) {
  const Index size = std::ssize(bytes);
  if (needs_locks_) {
    // Without a lock, an NFS client sends back whole pages, with stale bytes over those that another host wrote.
    const std::scoped_lock one_at_a_time(file_mutex_);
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
  const std::scoped_lock one_at_a_time(file_mutex_);
  flush();
  lost_ = attempt([&] { buffered_.sync(); });
  if (lost_) std::rethrow_exception(lost_);
}

}  // namespace shoal::io
