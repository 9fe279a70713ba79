// The commands that compute no result of their own.
#pragma once

#include <vector>

#include "commands.hpp"

namespace shoal::cli {

/// generate, inspect and doctor.
std::vector<Command> tool_commands();

/// run, serve, submit, status, cancel and stop.
std::vector<Command> service_commands();

}  // namespace shoal::cli
