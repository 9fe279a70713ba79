// An NCCL communicator whose calls end, with a result or a Failure, whatever happens to the other ranks.
#pragma once

#include <memory>
#include <string>

#include "comm/ranks.hpp"
#include "shoal/context.hpp"

namespace shoal {

enum class Collective { sum_of_doubles, sum_of_integers, max_of_doubles, broadcast_of_bytes };

class Nccl {
 public:
  Nccl() = default;
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;
  Nccl(Nccl&&) = delete;
  Nccl& operator=(Nccl&&) = delete;
  virtual ~Nccl() = default;

  /// Collective. Connects the ranks, unless they still are from an earlier job.
  virtual void connect(const Ranks& world, int ordinal) = 0;

  /// In place, and finished on return. The other ranks must be known to have arrived, since a delay counts as a loss.
  virtual void run(Collective collective, void* data, Index count, Stream stream) = 0;
};

/// Whether this build has it. If not, make_nccl() throws.
bool has_nccl();

std::shared_ptr<Nccl> make_nccl();

/// "NCCL 2.28.9", or that this build has none.
std::string nccl_version();

}  // namespace shoal
