// `shoal lra`: the interpolative decomposition of each matrix of an input, with all ranks working on one at a time.
#pragma once

#include "io/output.hpp"
#include "job/job.hpp"
#include "shoal/lra.hpp"

namespace shoal::lra_job {

struct Options {
  std::string input;
  io::ReadOptions reading;
  io::OutputOptions output;
  DeviceChoice device = DeviceChoice::automatic;
  LraOptions lra{.check = LraCheck::full};
  bool skeleton = false;
  bool svd = false;
};

Exit run(Session& session, const Invocation& invocation, Options options);

}  // namespace shoal::lra_job
