// A batch command from its operands to its summary.
#pragma once

#include "io/output.hpp"
#include "job/batch/operation.hpp"
#include "job/job.hpp"

namespace shoal::batch {

struct BatchOptions {
  std::string input;
  MathOptions math;
  io::OutputOptions output;
  DeviceChoice device = DeviceChoice::automatic;
  std::optional<Index> memory;
  double checkpoint_seconds = 30;
};

/// Collective.
Exit run_batch(Session& session, const Invocation& invocation, const Operation& operation, BatchOptions options);

}  // namespace shoal::batch
