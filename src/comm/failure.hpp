// How a job ends: the exit codes, and the exceptions that lead to them.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>

namespace shoal {

enum class Exit : int {
  good = 0,
  failed = 1,   ///< at run time: disk, GPU, network
  refused = 2,  ///< bad usage, input or output; nothing was written
  flagged = 3,  ///< done and written, but some matrices are flagged
  stopped = 75  ///< by a signal; the same command resumes
};

/// Ends a job with this exit code. Any other exception counts as Exit::failed.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& message, Exit code = Exit::failed) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] Exit code() const noexcept { return code_; }

 private:
  Exit code_;
};

class Refusal : public Failure {
 public:
  explicit Refusal(const std::string& message) : Failure(message, Exit::refused) {}
};

class Stopped : public Failure {
 public:
  explicit Stopped(const std::string& message) : Failure(message, Exit::stopped) {}
};

/// A failure that every rank throws at the same point, with the same code and message.
class AgreedFailure : public Failure {
 public:
  using Failure::Failure;
};

struct Outcome {
  Exit code = Exit::good;
  std::string message;  ///< why the job did not finish; empty if it did
};

/// What an exception means for the job. A null pointer is a good outcome.
Outcome outcome_of(const std::exception_ptr& error);

/// Runs `work` and returns what it threw, if anything.
template <class Work>
std::exception_ptr attempt(Work&& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace shoal
