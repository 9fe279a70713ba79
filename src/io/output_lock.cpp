#include "io/output_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <fstream>

#include "comm/ranks.hpp"
#include "comm/stopwatch.hpp"

namespace shoal::io {
namespace {

using namespace std::chrono_literals;

constexpr auto beat_interval = 500ms;
constexpr auto silence_of_the_dead = 4s;
constexpr double dying_seconds = 1.5;  // a killed process holds its locks until its last write has returned

enum class Locking { taken, busy, unsupported };

Locking try_lock(const File& file) {
  const flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(file.descriptor(), F_OFD_SETLK, &whole) == 0) return Locking::taken;
  return errno == EAGAIN || errno == EACCES ? Locking::busy : Locking::unsupported;
}

/// False once a holder has ended in good order, which removes the file.
bool still_named(const File& file) {
  struct stat held {};
  struct stat named {};
  return fstat(file.descriptor(), &held) == 0 && stat(file.path().c_str(), &named) == 0 && held.st_ino == named.st_ino;
}

/// Opens the file afresh, which makes an NFS client look again.
std::string heartbeat(const std::filesystem::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

std::string this_host() { return fmt::format("on {}, ", host_name()); }

}  // namespace

OutputLock::OutputLock(const std::filesystem::path& path, const std::string& output)
    : file_(File::try_open(path, O_RDWR | O_CREAT | O_EXCL)) {
  const bool is_new = file_.is_open();
  if (!is_new && errno == EEXIST) file_ = File::try_open(path, O_RDWR | O_CREAT);
  if (!file_.is_open()) {
    const int cause = errno;
    throw Failure(fmt::format("cannot write {}: {}", output, std::generic_category().message(cause)),
                  cause == ENOSPC || cause == EDQUOT ? Exit::failed : Exit::refused);
  }
  if (is_new ? try_lock(file_) == Locking::busy : !take_over()) {
    const std::string holder = heartbeat(path);
    throw Refusal(fmt::format("another job is writing {} ({})", output,
                              holder.empty() ? "it has just begun or ended" : holder.substr(0, holder.find(';'))));
  }
  attempt([&] { beat(0); });  // on a full disk the result reports it
  heart_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    for (Index count = 1; !sleeper.wait_for(lock, stop, beat_interval, [&] { return stop.stop_requested(); });
         ++count) {
      attempt([&] {
        beat(count);
        file_.sync();
      });
    }
  });
}

OutputLock::~OutputLock() {
  heart_ = {};
  ::unlink(file_.path().c_str());
}

bool OutputLock::take_over() const {
  const Stopwatch waiting;
  Locking locking = try_lock(file_);
  for (; locking == Locking::busy && waiting.seconds() < dying_seconds; locking = try_lock(file_)) {
    std::this_thread::sleep_for(10ms);
  }
  if (locking == Locking::busy || !still_named(file_)) return false;
  const std::string before = heartbeat(file_.path());
  if (locking == Locking::taken && before.starts_with(this_host())) return true;
  std::this_thread::sleep_for(silence_of_the_dead);
  return still_named(file_) && heartbeat(file_.path()) == before;
}

void OutputLock::beat(Index count) const {
  const std::string line = fmt::format("{}process {}; beat {}\n", this_host(), getpid(), count);
  file_.write(0, std::as_bytes(std::span(line)));
}

}  // namespace shoal::io
