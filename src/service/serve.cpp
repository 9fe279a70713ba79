#include "service/serve.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <future>

#include "comm/signals.hpp"
#include "comm/stopwatch.hpp"
#include "service/queue.hpp"

namespace shoal::service {
namespace {

void announce(const std::string& line) {
  static_cast<void>(std::puts(line.c_str()));  // the service outlives a closed terminal
  static_cast<void>(std::fflush(stdout));
}

/// Sends this process's stdout and stderr to a file while it lives.
class Redirection {
 public:
  explicit Redirection(const std::filesystem::path& path) {
    const io::File log(path, O_WRONLY | O_CREAT | O_APPEND);
    point_at(log, log);
  }
  Redirection(const Redirection&) = delete;
  Redirection& operator=(const Redirection&) = delete;
  ~Redirection() { point_at(out_, err_); }

 private:
  static void point_at(const io::File& out, const io::File& err) {
    static_cast<void>(std::fflush(nullptr));
    dup2(out.descriptor(), STDOUT_FILENO);
    dup2(err.descriptor(), STDERR_FILENO);
  }

  io::File out_{dup(STDOUT_FILENO)};
  io::File err_{dup(STDERR_FILENO)};
};

/// Asks the job in hand to stop if it is cancelled while this lives.
class CancelWatch {
 public:
  CancelWatch(const Spool& spool, Index id)
      : watcher_(std::async(std::launch::async, [&spool, id, ended = ended_.get_future()] {
          while (ended.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
            if (spool.state_of(id) == State::cancelled) set_stop_requested(true);
          }
        })) {}
  CancelWatch(const CancelWatch&) = delete;
  CancelWatch& operator=(const CancelWatch&) = delete;
  ~CancelWatch() {
    ended_.set_value();
    watcher_.wait();
    set_stop_requested(false);
  }

 private:
  std::promise<void> ended_;
  std::future<void> watcher_;
};

class Service {
 public:
  Service(Session& session, const ServeOptions& options, const Parser& parse)
      : session_(session), world_(session.world()), options_(options), parse_(parse) {
    world_.on_root([&] { queue_.emplace(options.spool); });
    session.context(DeviceChoice::automatic);
    if (queue_) announce(fmt::format("Serving {} with {}", options.spool, session.describe(DeviceChoice::automatic)));
  }

  Exit run() {
    for (;;) {
      if (world_.any(stop_requested())) throw AgreedFailure("stopped by a signal; the queue is kept", Exit::stopped);
      Queue::Entry entry;
      bool ends = false;
      world_.on_root([&] { ends = !look_for_job(entry); });
      world_.broadcast(ends);
      if (ends) return Exit::good;
      world_.broadcast(entry.id);
      if (entry.id > 0) run_job(entry);
    }
  }

 private:
  /// Returns false if the service should end. Leaves `entry` empty if no job has come for a moment.
  bool look_for_job(Queue::Entry& entry) {
    for (int look = 0; look < 2; ++look) {
      if (look > 0) queue_->await_change();
      if (queue_->spool().stop_is_set()) return false;
      if (const std::optional<Queue::Entry> taken = queue_->take()) {
        entry = *taken;
        return true;
      }
    }
    return !options_.idle_exit || idle_.seconds() < *options_.idle_exit;
  }

  void run_job(Queue::Entry& entry) {
    std::string bytes = entry.record.encode();
    world_.broadcast(bytes);
    const Record record = Record::decode(bytes);
    const Invocation invocation{record.words, record.folder, record.deaths > 0};
    const Stopwatch running;
    entry.record.code = execute_into_log(entry.id, invocation);
    entry.record.seconds = running.seconds();
    world_.on_root([&] { record_end(entry, invocation); });
    if (entry.record.code == Exit::failed) require_working_device();
    idle_.restart();
  }

  /// Some CUDA errors last as long as the process. Going on would fail every job in the queue.
  void require_working_device() {
    Context& context = session_.context(DeviceChoice::automatic);
    world_.agree([&] {
      const std::exception_ptr error = attempt([&] { context.synchronize(); });
      if (error) throw Failure("the service ends, and the queue is kept: " + outcome_of(error).message);
    });
  }

  Exit execute_into_log(Index id, const Invocation& invocation) {
    std::optional<Redirection> log;
    std::optional<CancelWatch> watch;
    world_.on_root([&] {
      log.emplace(queue_->spool().log(id));
      watch.emplace(queue_->spool(), id);
    });
    Job job;
    const std::exception_ptr misuse = attempt([&] { job = parse_work(parse_, invocation); });
    const Outcome outcome = misuse ? outcome_of(misuse) : execute(session_, job);
    if (log && !outcome.message.empty()) announce("shoal: " + outcome.message);
    return outcome.code;
  }

  void record_end(const Queue::Entry& entry, const Invocation& invocation) const {
    const Spool& spool = queue_->spool();
    std::string ending = fmt::format("exit {}", static_cast<int>(entry.record.code));
    if (entry.record.code == Exit::stopped) {
      ending = spool.move(entry.id, State::running, State::queued) ? "queued again" : "cancelled";
    } else {
      spool.settle(entry.id, entry.record, State::done);
    }
    announce(fmt::format("Job {}: {} after {:.3f} s: {}", entry.id, ending, entry.record.seconds, invocation.line()));
  }

  Session& session_;
  const Ranks& world_;
  const ServeOptions& options_;
  const Parser& parse_;
  std::optional<Queue> queue_;  // on rank 0
  Stopwatch idle_;
};

}  // namespace

Exit serve(Session& session, const ServeOptions& options, const Parser& parse) {
  return Service(session, options, parse).run();
}

}  // namespace shoal::service
