// The service's side of a spool, on rank 0.
#pragma once

#include <deque>
#include <optional>

#include "io/output_lock.hpp"
#include "service/spool.hpp"

namespace shoal::service {

class Queue {
 public:
  /// A job is given up once this many services have died running it, so that it cannot block the others for ever.
  static constexpr int most_deaths = 5;

  struct Entry {
    Index id = 0;
    Record record;
  };

  /// Claims the spool, and queues again what a dead service left running.
  explicit Queue(const std::filesystem::path& folder);

  [[nodiscard]] const Spool& spool() const { return spool_; }

  /// Marks the oldest queued job as running.
  std::optional<Entry> take();

  /// Sleeps until something may have changed, a signal arrives, or a tenth of a second has passed.
  void await_change() const;

 private:
  void recover(Index id) const;

  Spool spool_;
  io::OutputLock lock_;
  io::File changes_;
  std::deque<Index> backlog_;
};

}  // namespace shoal::service
