// Describes an input or a result to people and to scripts.
#pragma once

#include <string>

#include "inspect/summary.hpp"
#include "job/job.hpp"

namespace shoal::inspect {

struct Options {
  std::string file;  ///< FILE, or FILE:/dataset or FILE:/pattern* for just those, read as inputs
  io::ReadOptions reading;
  bool json = false;
  std::string html;  ///< the page to write, if any
};

/// Collective; rank 0 does the work.
Exit run(Session& session, const Options& options);

std::string to_json(const Summary& summary);

/// One page without scripts or links.
std::string to_html(const Summary& summary);

}  // namespace shoal::inspect
