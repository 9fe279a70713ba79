// Carries a plan from its input files to its result, on all ranks.
#pragma once

#include "comm/session.hpp"
#include "io/output.hpp"
#include "job/batch/tally.hpp"

namespace shoal::batch {

struct PipelineOptions {
  std::string label;  ///< for the progress lines
  io::OutputOptions output;
  std::optional<Index> memory;
  double checkpoint_seconds = 30;
};

struct Completion {
  Exit exit = Exit::good;
  Index resumed = 0;
  Tally tally;
};

/// Collective. Resumes the partial file if there is one, and finishes the output or throws on every rank.
Completion run_pipeline(Session& session, Context& context, Plan& plan, io::Output& output,
                        const PipelineOptions& options);

}  // namespace shoal::batch
