// The resident service: one launch that runs the jobs of a spool in order, with its ranks and GPUs warm.
#pragma once

#include <optional>
#include <string>

#include "job/job.hpp"

namespace shoal::service {

struct ServeOptions {
  std::string spool;
  std::optional<double> idle_exit;  ///< seconds
};

/// Collective. Returns when asked to stop or idle for long enough; a signal throws Stopped.
Exit serve(Session& session, const ServeOptions& options, const Parser& parse);

}  // namespace shoal::service
