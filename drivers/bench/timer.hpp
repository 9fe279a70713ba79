// The time of a call: between CUDA events on a GPU, by the wall clock on the CPU.
#pragma once

#include <functional>
#include <string>

#include "shoal/context.hpp"

namespace shoal::bench {

struct Timing {
  std::string routine;
  double ms;
};

struct Timer {
  Context& context;
  int repeats;

  /// The median after one warm-up call; a slow call is repeated less often. `restore` runs before each, untimed.
  double median_ms(
      const std::function<void()>& work, const std::function<void()>& restore = [] {}) const;
};

}  // namespace shoal::bench
