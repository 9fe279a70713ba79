// The time during which at least one of a rank's threads was in each stage. Stages overlap, so the times do not add up.
#pragma once

#include <mutex>

#include "comm/gpu.hpp"
#include "comm/stopwatch.hpp"
#include "io/result_format.hpp"

namespace shoal::batch {

class StageClock {
 public:
  /// Returns work(), timed and marked on a profiler's timeline.
  template <class Work>
  auto time(io::Stage stage, Work work) {
    const auto which = static_cast<std::size_t>(stage);
    const auto range = profiler_range(io::stage_names.at(which));
    step(which, 1);
    const std::shared_ptr<void> leave(nullptr, [this, which](void* /*nothing*/) { step(which, -1); });
    return work();
  }

  /// Once no thread is in a stage.
  [[nodiscard]] const io::StageSeconds& seconds() const { return total_; }

 private:
  void step(std::size_t stage, int threads) {
    const std::scoped_lock lock(mutex_);
    if (inside_.at(stage) > 0) total_.seconds.at(stage) += since_.at(stage).seconds();
    since_.at(stage).restart();
    inside_.at(stage) += threads;
  }

  std::mutex mutex_;
  std::array<int, io::stage_names.size()> inside_{};
  std::array<Stopwatch, io::stage_names.size()> since_{};
  io::StageSeconds total_;
};

}  // namespace shoal::batch
