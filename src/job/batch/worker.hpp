// One rank's share of a job. Each of a few lanes takes a chunk, reads, computes and writes it, so the stages overlap.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>

#include "io/output.hpp"
#include "job/batch/dispatcher.hpp"
#include "job/batch/intake.hpp"
#include "job/batch/processor.hpp"
#include "job/batch/stage_clock.hpp"
#include "job/batch/tally.hpp"

namespace shoal::batch {

/// The public methods are for the rank's main thread, which carries reports and grants.
class Worker {
 public:
  Worker(const Plan& plan, const Sizing& sizing, Processor& processor, io::Output& output, StageClock& clock,
         double checkpoint_seconds);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  Worker(Worker&&) = delete;
  Worker& operator=(Worker&&) = delete;
  ~Worker();

  /// Waits until there is news for rank 0, for `seconds` at most.
  RankReport next_report(double seconds);
  void accept(const Grant& grant);

  /// Halts. The first error is kept.
  void fail(const std::exception_ptr& error);
  [[nodiscard]] std::exception_ptr error();

  /// After the last report.
  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  void run_lane(int lane);
  std::optional<Chunk> take_chunk();
  void process(int lane, const Chunk& chunk, std::unique_lock<std::mutex> turn);
  bool retry_smaller(const Chunk& chunk);
  void sync(bool at_once);
  [[nodiscard]] bool halted() const;
  [[nodiscard]] bool wants_work() const { return claims_.empty() && !exhausted_ && !halted(); }

  const Plan& plan_;
  Processor& processor_;
  io::ResultWriter& writer_;
  StageClock& clock_;
  Intake intake_;
  double checkpoint_seconds_;
  std::atomic<bool> halt_ = false;

  std::mutex mutex_;  // guards all that follows
  std::condition_variable changed_;
  Index chunk_bytes_;
  std::deque<Range> claims_;
  bool exhausted_ = false;
  int taking_ = 0;   // lanes that may take another chunk
  int running_ = 0;  // lanes that have not ended
  std::vector<Written> unsynced_;
  Stopwatch since_sync_;
  RankReport news_;
  Tally tally_;
  std::exception_ptr error_;
  std::vector<std::jthread> lanes_;
};

}  // namespace shoal::batch
