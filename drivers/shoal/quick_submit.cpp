// The libraries' initialisers start OpenBLAS's threads, among other work. `shoal submit --wait` needs none, so it
// is handed to shoal-submit from .preinit_array, which runs before any library's initialisers. The service reports a
// bad command line just as this program would; and if shoal-submit is not beside it, this program does the same work.
#include <unistd.h>

#include <array>
#include <climits>
#include <string_view>

#include "comm/session.hpp"

namespace {

bool submits_and_waits(int argc, char** argv) {
  if (argc < 2 || std::string_view(argv[1]) != "submit") return false;
  for (int i = 2; i < argc && std::string_view(argv[i]) != "--"; ++i) {
    if (std::string_view(argv[i]) == "--wait") return true;
  }
  return false;
}

void hand_over(int argc, char** argv, char** environment) {
  if (!submits_and_waits(argc, argv)) return;
  environ = environment;  // the C library has not set it yet
  if (shoal::started_by_launcher()) return;
  constexpr std::string_view suffix = "-submit";
  std::array<char, PATH_MAX + suffix.size() + 1> path{};
  const ssize_t length = readlink("/proc/self/exe", path.data(), PATH_MAX);
  if (length <= 0) return;
  suffix.copy(path.data() + length, suffix.size());
  execve(path.data(), argv + 1, environment);
}

[[gnu::section(".preinit_array"), gnu::used]] auto* const before_initialisers = hand_over;

}  // namespace
