// A job file: command lines that run one after another in one launch.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/job.hpp"

namespace shoal::service {

struct Line {
  int number = 0;  ///< in the file, from 1
  std::vector<std::string> words;

  bool operator==(const Line&) const = default;
};

/// Splits UTF-8 text into commands by the shell's rules for quotes, backslashes and comments, and expands nothing.
std::vector<Line> split_job_file(std::string_view text);

struct RunOptions {
  std::string file;
  Index part = 1;  ///< run commands part, part + parts, ..., counted from 1
  Index parts = 1;
};

/// Collective. Parses every line, then runs those that have not finished before, up to the first that fails.
Exit run_job_file(Session& session, const RunOptions& options, const Parser& parse);

}  // namespace shoal::service
