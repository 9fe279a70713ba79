// Rank 0's book-keeping: which matrices come next, and how many are safe on disk.
#pragma once

#include <map>
#include <vector>

#include "job/batch/sizing.hpp"

namespace shoal::batch {

/// Matrices whose results have been written, with the checksum of those.
struct Written {
  Range matrices;
  std::uint64_t checksum = 0;
};

/// What a rank tells rank 0: when it wants work or has synced some, and a few times a second besides.
struct RankReport {
  bool wants_work = false;
  bool halting = false;  ///< it has failed or been told to stop
  bool last = false;     ///< it has nothing in flight and will take nothing more
  Index written = 0;     ///< matrices since its previous report
  std::vector<Written> synced;

  [[nodiscard]] std::vector<Index> encode() const;
  static RankReport decode(const std::vector<Index>& words);
};

/// The answer to each report.
struct Grant {
  Range matrices;
  bool exhausted = false;  ///< none will follow these
  bool halt = false;

  [[nodiscard]] std::vector<Index> encode() const;
  static Grant decode(const std::vector<Index>& words);
};

/// Hands out matrices in order, so that a checkpoint is one number whatever the ranks and chunks.
class Dispatcher {
 public:
  Dispatcher(const Plan& plan, const Sizing& sizing, int ranks, io::Checkpoint start);

  Grant answer(const RankReport& report);

  [[nodiscard]] bool all_ranks_done() const { return working_ == 0; }
  [[nodiscard]] Index written() const { return written_; }
  [[nodiscard]] const io::Checkpoint& checkpoint() const { return checkpoint_; }

 private:
  Range next_claim();

  const Plan& plan_;
  Sizing sizing_;
  int ranks_;
  int working_;
  Index next_;
  Index written_;
  bool halt_ = false;
  io::Checkpoint checkpoint_;
  std::map<Index, Written> beyond_checkpoint_;
};

}  // namespace shoal::batch
