// The table of commands, and the parsing of a command line into a job.
#pragma once

#include <string>
#include <vector>

#include "arguments.hpp"
#include "io/dataset.hpp"
#include "io/output.hpp"
#include "job/job.hpp"

namespace shoal::cli {

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  JobKind kind = JobKind::work;
  /// Declares the arguments, whose targets the returned action owns.
  std::function<Action(Arguments&)> declare;
};

std::vector<Command> batch_commands();

Command lra_command();

/// A Parser. A line that asks for help or the version gives a job of kind `launch` that prints it.
Job parse(Invocation invocation);

/// -o, --overwrite, --skip-existing and --quiet.
void declare_output(Arguments& arguments, io::OutputOptions& options);

/// --order, --complex-pairs and --real.
void declare_reading(Arguments& arguments, io::ReadOptions& options);

void declare_device(Arguments& arguments, DeviceChoice& device);

/// --device, --memory and --allow-flagged.
void declare_computing(Arguments& arguments, DeviceChoice& device, std::optional<Index>& memory,
                       io::OutputOptions& options);

}  // namespace shoal::cli
