#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <span>

#include "comm/signals.hpp"
#include "commands.hpp"

namespace {

using namespace shoal;  // NOLINT(google-build-using-namespace)

int report(const Outcome& outcome, bool prints) {
  if (prints && !outcome.message.empty()) fmt::print(stderr, "shoal: {}\n", outcome.message);
  return static_cast<int>(outcome.code);
}

/// A result that was opened in place of a closed stdout would have the summary printed into it.
void fill_closed_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) != stream) throw Failure("cannot open /dev/null");
  }
}

/// CUDA takes 15 ms to open and close each of its eight queues to the GPU, and a rank's kernels all use one stream.
void ask_for_one_gpu_queue() {
  if (setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0) != 0) throw std::bad_alloc();
}

int run(std::span<char*> words) {
  fill_closed_streams();
  ask_for_one_gpu_queue();
  Job job;
  const std::exception_ptr misuse = attempt([&] { job = cli::parse({{words.begin(), words.end()}}); });
  install_signal_handlers();
  const MpiRuntime mpi;
  Session session(mpi.world());
  const int code = report(misuse ? outcome_of(misuse) : execute(session, job), session.world().is_root());
  session.world().barrier();  // the first rank to exit with an error has the others killed, so rank 0 prints first
  return code;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(std::span(argv, static_cast<std::size_t>(argc)).subspan(1));
  } catch (...) {
    return report(outcome_of(std::current_exception()), true);
  }
}
