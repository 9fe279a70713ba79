// What users do to a spool. None of this needs MPI, HDF5 or CUDA.
#pragma once

#include <string>
#include <vector>

#include "comm/failure.hpp"
#include "shoal/types.hpp"

namespace shoal::service {

struct SubmitOptions {
  std::string spool;
  std::vector<std::string> words;
  bool wait = false;
};

/// Queues a job to run in the current folder and prints its number. If it waits, it copies the job's log to stderr
/// and returns the job's exit code.
Exit submit(const SubmitOptions& options);

/// Drops a queued job, or stops a running one at its next checkpoint.
void cancel(const std::string& folder, Index id);

/// Asks the service to end after the job in hand.
void stop(const std::string& folder);

}  // namespace shoal::service
