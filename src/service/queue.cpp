#include "service/queue.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <fstream>

namespace shoal::service {

// inotify only shortens the wait, so its failures do not matter: it never reports what other hosts write.
Queue::Queue(const std::filesystem::path& folder)
    : spool_(folder, Spool::Missing::create),
      lock_(spool_.lock_file(), "the spool " + folder.string()),
      changes_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  inotify_add_watch(changes_.descriptor(), spool_.folder(State::queued).c_str(), IN_MOVED_TO);
  spool_.set_stop(false);
  for (const Index id : spool_.list(State::running)) recover(id);
}

void Queue::recover(Index id) const {
  std::optional<Record> record = spool_.read(State::running, id);
  if (!record) return;
  if (const std::optional<Record> ended = spool_.read(State::done, id)) return spool_.settle(id, *ended, State::done);
  if (++record->deaths < most_deaths) return spool_.settle(id, *record, State::queued);
  std::ofstream(spool_.log(id), std::ios::app) << fmt::format(
      "shoal: the service died {} times while running this job; submit it again to resume\n", most_deaths);
  record->code = Exit::failed;
  spool_.settle(id, *record, State::done);
}

std::optional<Queue::Entry> Queue::take() {
  if (backlog_.empty()) {
    const std::vector<Index> ids = spool_.list(State::queued);
    backlog_.assign(ids.begin(), ids.end());
  }
  while (!backlog_.empty()) {
    const Index id = backlog_.front();
    backlog_.pop_front();
    if (!spool_.move(id, State::queued, spool_.state_of(id) == State::queued ? State::running : State::cancelled))
      continue;
    if (const std::optional<Record> record = spool_.read(State::running, id)) return Entry{id, *record};
  }
  return std::nullopt;
}

void Queue::await_change() const {
  constexpr int milliseconds = 100;
  pollfd readable{changes_.descriptor(), POLLIN, 0};
  if (::poll(&readable, 1, milliseconds) <= 0) return;
  std::array<char, 4096> events{};
  while (read(changes_.descriptor(), events.data(), events.size()) > 0) continue;
}

}  // namespace shoal::service
