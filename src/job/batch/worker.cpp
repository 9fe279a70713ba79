#include "job/batch/worker.hpp"

#include "comm/signals.hpp"
#include "io/checksum.hpp"

namespace shoal::batch {

Worker::Worker(const Plan& plan, const Sizing& sizing, Processor& processor, io::Output& output, StageClock& clock,
               double checkpoint_seconds)
    : plan_(plan),
      processor_(processor),
      writer_(output.writer()),
      clock_(clock),
      intake_(plan, output.folder()),
      checkpoint_seconds_(checkpoint_seconds),
      chunk_bytes_(sizing.chunk_bytes) {
  fail(attempt([&] {
    const std::scoped_lock lock(mutex_);
    for (; running_ < sizing.lanes; ++running_, ++taking_) lanes_.emplace_back(&Worker::run_lane, this, running_);
  }));
}

Worker::~Worker() { accept({.halt = true}); }

bool Worker::halted() const { return halt_ || stop_requested(); }

RankReport Worker::next_report(double seconds) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::duration<double>(seconds),
                    [&] { return wants_work() || !news_.synced.empty() || running_ == 0; });
  news_.wants_work = wants_work();
  news_.halting = halted();
  news_.last = running_ == 0;
  return std::exchange(news_, {});
}

void Worker::accept(const Grant& grant) {
  const std::scoped_lock lock(mutex_);
  if (grant.matrices.count == 0 && grant.exhausted == exhausted_ && !grant.halt) return;
  if (grant.matrices.count > 0) claims_.push_back(grant.matrices);
  exhausted_ = grant.exhausted;
  if (grant.halt) halt_ = true;
  changed_.notify_all();
}

void Worker::fail(const std::exception_ptr& error) {
  if (!error) return;
  const std::scoped_lock lock(mutex_);
  if (!error_) error_ = error;
  halt_ = true;
  changed_.notify_all();
}

std::exception_ptr Worker::error() {
  const std::scoped_lock lock(mutex_);
  return error_;
}

void Worker::run_lane(int lane) {
  fail(attempt([&] {
    while (true) {
      auto turn = intake_.turn();
      const std::optional<Chunk> chunk = take_chunk();
      if (!chunk) return;
      try {
        process(lane, *chunk, std::move(turn));
      } catch (const Error& error) {
        if (error.status() != Status::out_of_memory) throw;
        if (!retry_smaller(*chunk)) return;
      }
    }
  }));
  processor_.release(lane);
  std::unique_lock lock(mutex_);
  if (running_ == 1) {
    lock.unlock();
    fail(attempt([&] { sync(true); }));
    lock.lock();
  }
  --running_;
  changed_.notify_all();
}

std::optional<Chunk> Worker::take_chunk() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !claims_.empty() || exhausted_ || halted(); });
  if (claims_.empty() || halted()) {
    --taking_;
    return std::nullopt;
  }
  Range& claim = claims_.front();
  Chunk chunk = plan_.cut(claim, chunk_bytes_);
  claim = {chunk.matrices.end(), claim.count - chunk.matrices.count};
  if (claim.count == 0) claims_.pop_front();
  changed_.notify_all();
  return chunk;
}

void Worker::process(int lane, const Chunk& chunk, std::unique_lock<std::mutex> turn) {
  std::byte* buffer = processor_.host_buffer(lane);
  clock_.time(io::Stage::read, [&] { intake_.read(chunk, buffer, std::move(turn)); });
  if (!clock_.time(io::Stage::compute, [&] { return processor_.compute(lane, chunk, [&] { return halted(); }); }))
    return;
  Tally tally;
  tally.add(plan_, chunk, buffer);
  const std::vector<io::Extent> results = plan_.results_of(chunk, buffer);
  const std::uint64_t checksum = io::checksum(results);
  clock_.time(io::Stage::write, [&] {
    for (const io::Extent& extent : results) writer_.write(extent.offset, extent.bytes);
  });
  {
    const std::scoped_lock lock(mutex_);
    tally_.merge(tally);
    unsynced_.push_back({chunk.matrices, checksum});
    news_.written += chunk.matrices.count;
  }
  sync(false);
}

/// Puts the chunk back and halves the chunks; once they are single matrices, lanes retire instead. Returns whether this
/// lane goes on, and rethrows the error when nothing is left to give up.
bool Worker::retry_smaller(const Chunk& chunk) {
  const std::scoped_lock lock(mutex_);
  const bool can_shrink = chunk.matrices.count > 1;
  if (!can_shrink && running_ == 1) throw;
  claims_.push_front(chunk.matrices);
  changed_.notify_all();
  chunk_bytes_ = std::min(chunk_bytes_, chunk.bytes / 2);
  if (can_shrink || taking_ == 1) return true;
  --taking_;
  return false;
}

/// Syncs what has been written if a checkpoint is due, after which rank 0 may count it as done.
void Worker::sync(bool at_once) {
  std::unique_lock lock(mutex_);
  if (unsynced_.empty() || (!at_once && since_sync_.seconds() < checkpoint_seconds_)) return;
  const std::vector<Written> written = std::exchange(unsynced_, {});
  since_sync_.restart();
  lock.unlock();
  clock_.time(io::Stage::write, [&] { writer_.sync(); });
  lock.lock();
  news_.synced.insert(news_.synced.end(), written.begin(), written.end());
  changed_.notify_all();
}

}  // namespace shoal::batch
