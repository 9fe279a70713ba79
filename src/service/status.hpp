#pragma once

#include <string>

namespace shoal::service {

/// Whether a spool is served, and its jobs. Text leaves out all but the latest of those that have ended; JSON has all.
std::string status(const std::string& folder, bool json);

}  // namespace shoal::service
