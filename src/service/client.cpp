#include "service/client.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdio>

#include "comm/poll.hpp"
#include "comm/signals.hpp"
#include "service/spool.hpp"

namespace shoal::service {
namespace {

constexpr double brief_wait = 2;     // seconds for a service to start or to end
constexpr double longest_nap = 0.1;  // seconds between two looks at a folder that other hosts share

Exit await(const Spool& spool, Index id) {
  std::optional<State> state;
  const auto ended = [&] {
    if (stop_requested()) throw Stopped(fmt::format("no longer waiting for job {}, which stays in the spool", id));
    state = spool.state_of(id);
    if (!state) state = spool.state_of(id);  // it may have been on its way back to the queue
    return state != State::queued && state != State::running;
  };
  if (!poll(ended, brief_wait, longest_nap)) {
    if (!spool.is_served()) fmt::print(stderr, "Waiting for a service to start on {}\n", spool.path().string());
    poll(ended, forever, longest_nap);
  }
  const std::optional<Record> record = spool.read(State::done, id);
  if (!record) throw Failure(fmt::format("job {} was cancelled", id));
  fmt::print(stderr, "{}", io::File(spool.log(id), O_RDONLY).read_all());
  return record->code;
}

}  // namespace

Exit submit(const SubmitOptions& options) {
  const Spool spool(options.spool, Spool::Missing::create);
  const Index id = spool.add({std::filesystem::current_path(), options.words});
  fmt::print("{}\n", id);
  static_cast<void>(std::fflush(stdout));  // the job is queued whether or not anyone reads its number
  return options.wait ? await(spool, id) : Exit::good;
}

void cancel(const std::string& folder, Index id) {
  const Spool spool(folder, Spool::Missing::refuse);
  while (const std::optional<State> state = spool.state_of(id)) {
    if (state == State::done) throw Refusal(fmt::format("job {} has already ended", id));
    if (state != State::cancelled && !spool.move(id, *state, State::cancelled)) continue;
    io::sync_folder(spool.folder(State::cancelled));
    fmt::print("Job {} {}\n", id, state == State::running ? "will stop at its next checkpoint" : "is cancelled");
    return;
  }
  throw Refusal(fmt::format("there is no job {} in {}", id, folder));
}

void stop(const std::string& folder) {
  const Spool spool(folder, Spool::Missing::refuse);
  const bool served = poll([&] { return spool.is_served(); }, brief_wait, longest_nap);
  // The request is repeated because a service clears it as it starts, and made even if this host sees no lock.
  const auto ended = [&] {
    spool.set_stop(true);
    return !spool.is_served();
  };
  if (!poll(ended, brief_wait, longest_nap)) return fmt::print("The service will end after the job in hand\n");
  fmt::print("{} on {}\n", served ? "Stopped the service" : "No service is running", folder);
}

}  // namespace shoal::service
