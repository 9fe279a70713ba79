#include "comm/signals.hpp"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace shoal {
namespace {

std::atomic<bool> signalled{false};
std::atomic<bool> asked{false};

void handle(int number, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  if (sigaction(number, &action, nullptr) != 0) throw std::system_error(errno, std::generic_category(), "sigaction");
}

}  // namespace

void install_signal_handlers() {
  for (const int number : {SIGUSR1, SIGTERM}) handle(number, [](int /*number*/) { signalled = true; });
  for (const int number : {SIGXFSZ, SIGPIPE}) handle(number, SIG_IGN);
}

bool stop_requested() { return signalled || asked; }
void set_stop_requested(bool requested) { asked = requested; }

}  // namespace shoal
