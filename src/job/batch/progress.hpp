// Progress on stderr: a bar on a terminal, and an occasional line in a log.
#pragma once

#include <string>

#include "comm/stopwatch.hpp"
#include "shoal/types.hpp"

namespace shoal::batch {

class Progress {
 public:
  /// `start` of the `total` matrices were done by an earlier run.
  Progress(std::string label, Index start, Index total, bool quiet);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  Progress(Progress&&) = delete;
  Progress& operator=(Progress&&) = delete;
  ~Progress();

  void show(Index done);

 private:
  std::string label_;
  Index start_;
  Index total_;
  bool on_terminal_;
  bool bar_drawn_ = false;
  double next_seconds_;
  Stopwatch running_;
};

}  // namespace shoal::batch
