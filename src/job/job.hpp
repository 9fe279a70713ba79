// A command line that has been parsed and is ready to run.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "comm/session.hpp"

namespace shoal {

struct Invocation {
  std::vector<std::string> words;  ///< without the program's name
  std::filesystem::path folder;    ///< the working folder while the job runs; empty keeps the current one
  bool skip_finished = false;      ///< as if the line said --skip-existing: for the rerun of a job file or a spool

  /// The words as one line, quoted for a shell where they need it.
  [[nodiscard]] std::string line() const;
};

/// Runs on every rank, and returns the same code on each. Rank 0 alone prints.
using Action = std::function<Exit(Session&, const Invocation&)>;

enum class JobKind {
  work,    ///< makes one result: may be a line of a job file, or be submitted
  launch,  ///< runs on the ranks of a launch, but only from the command line
};

struct Job {
  Invocation invocation;
  JobKind kind = JobKind::work;
  Action action;
};

/// Turns a command line into a job, or throws a Refusal. It touches no file.
using Parser = std::function<Job(Invocation)>;

/// Parses a line of a job file or a spool, and refuses a command that is not of the kind `work`.
Job parse_work(const Parser& parse, Invocation invocation);

/// Collective. Runs the job in its folder. Whatever goes wrong comes back as the same outcome on every rank, unprinted.
Outcome execute(Session& session, const Job& job);

}  // namespace shoal
