// The arguments of `shoal submit`, which shoal-submit shares.
#pragma once

#include <algorithm>

#include "arguments.hpp"
#include "service/client.hpp"

namespace shoal::cli {

inline constexpr const char* submit_summary = "Queue a command in a spool, and print its job's number";

inline void declare_submit_arguments(Arguments& arguments, service::SubmitOptions& options) {
  arguments.text("SPOOL", "", "the service's folder, created if need be", options.spool).required();
  arguments.flag("--wait", "wait for the job, show what it printed, and exit with its code", options.wait);
  arguments.words("COMMAND", "after --, a command line without `shoal`", options.words).required();
}

/// The words after `--` exactly as given: the parser would split one such as [a,b].
inline std::vector<std::string> submitted_words(const std::vector<std::string>& all) {
  const auto mark = std::ranges::find(all, "--");
  if (mark == all.end()) throw Refusal("put -- before the command to submit");
  return {mark + 1, all.end()};
}

}  // namespace shoal::cli
