// How many chunks a rank has in flight, and how large they are.
#pragma once

#include <optional>

#include "job/batch/plan.hpp"

namespace shoal::batch {

struct Resources {
  Device device = Device::cpu;
  int ranks = 1;
  int threads = 1;
  Index host_bytes = 0;         ///< this rank's share of its host's memory
  Index gpu_bytes = 0;          ///< and of its GPU's free memory
  std::optional<Index> memory;  ///< --memory
};

struct Sizing {
  int lanes = 1;          ///< chunks in flight, each with its own thread and buffer
  Index chunk_bytes = 0;  ///< the size of each buffer
  Index least_claim = 0;  ///< the bytes below which a chunk would leave the device idle
};

/// Refuses a matrix that does not fit the host's memory, or that is far beyond --memory.
Sizing choose_sizing(const Plan& plan, const Resources& resources);

}  // namespace shoal::batch
