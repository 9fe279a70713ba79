#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <thread>

#include "comm/stopwatch.hpp"

namespace shoal {

inline constexpr double forever = std::numeric_limits<double>::infinity();

/// Waits until `ready`, or returns false after `limit` seconds. Unlike MPI's own waits, which spin, it sleeps for a
/// sixteenth of the time waited so far, which costs little latency.
inline bool poll(const std::function<bool()>& ready, double limit = forever, double longest_sleep = 2e-3) {
  constexpr double spin_seconds = 2e-4;
  const Stopwatch waiting;
  while (!ready()) {
    const double waited = waiting.seconds();
    if (waited > limit) return false;
    if (waited < spin_seconds) continue;
    std::this_thread::sleep_for(std::chrono::duration<double>(std::min(waited / 16, longest_sleep)));
  }
  return true;
}

}  // namespace shoal
