#include <fmt/core.h>

#include <cstdio>
#include <span>

#include "comm/signals.hpp"
#include "commands.hpp"

namespace {

using namespace shoal;  // NOLINT(google-build-using-namespace)

int report(const Outcome& outcome, bool prints) {
  if (prints && !outcome.message.empty()) fmt::print(stderr, "shoal: {}\n", outcome.message);
  return static_cast<int>(outcome.code);
}

int run(std::span<char*> words) {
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
