#include "commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "other_commands.hpp"

namespace shoal::cli {
namespace {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  for (const auto& group : {batch_commands(), {lra_command()}, tool_commands(), service_commands()}) {
    commands.insert(commands.end(), group.begin(), group.end());
  }
  return commands;
}

std::string examples_of(const Command& command) {
  std::string text = "Examples:";
  for (const std::string& example : command.examples) text += "\n  " + example;
  return text;
}

std::string overview() {
  std::string text =
      "Shoal: dense linear algebra on batches of matrices in HDF5 files, on GPUs or CPUs.\n"
      "Usage: [mpirun -np P] shoal COMMAND INPUT -o OUTPUT [options]\n\nCommands:\n";
  for (const Command& command : all_commands()) text += fmt::format("  {:10}{}\n", command.name, command.summary);
  return text +
         "\nExamples:\n"
         "  shoal generate dominant -o in.h5 --n 64 --batch 1000\n"
         "  mpirun -np 2 shoal inverse in.h5 -o out.h5\n"
         "  shoal inspect out.h5\n\n"
         "Exit codes: 0 done, 1 failed, 2 refused, 3 done with flagged matrices, 75 stopped (run again to resume).\n"
         "shoal COMMAND --help lists a command's options.\n";
}

Job printing(Invocation invocation, const std::string& text) {
  return {std::move(invocation), JobKind::launch, [text](Session& session, const Invocation& /*invocation*/) {
            if (session.world().is_root()) fmt::print("{}", text);
            return Exit::good;
          }};
}

}  // namespace

Job parse(Invocation invocation) {
  if (invocation.words.empty()) throw Refusal("no command given\n\n" + overview());
  const std::string name = invocation.words.front();
  if (name == "--help" || name == "-h" || name == "help") return printing(std::move(invocation), overview());
  if (name == "--version") return printing(std::move(invocation), "shoal " SHOAL_VERSION "\n");

  const std::vector<Command> commands = all_commands();
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) throw Refusal(fmt::format("'{}' is not a command (see shoal --help)", name));
  Action action;
  const auto help = parse_arguments("shoal " + name, command->summary, examples_of(*command),
                                    [&](Arguments& arguments) { action = command->declare(arguments); },
                                    {invocation.words.begin() + 1, invocation.words.end()});
  if (help) return printing(std::move(invocation), *help);
  return {std::move(invocation), command->kind, std::move(action)};
}

void declare_output(Arguments& arguments, io::OutputOptions& options) {
  arguments.text("-o,--output", "FILE", "the HDF5 file to write", options.path).required();
  arguments.flag("--overwrite", "replace the output, or another job's partial file", options.overwrite);
  arguments.flag("--skip-existing", "do nothing if the output is this job's finished result", options.skip_existing);
  arguments.flag("-q,--quiet", "print no progress or summary", options.quiet);
}

void declare_reading(Arguments& arguments, io::ReadOptions& options) {
  arguments.choice<Order>("--order", "of datasets that do not state theirs (default row; Fortran and Julia: column)",
                          options.order, {{"row", Order::row}, {"column", Order::column}});
  const Argument pairs = arguments.flag("--complex-pairs", "a last axis of length 2 holds real and imaginary parts",
                                        [&options] { options.pairs = io::Pairs::complex; });
  arguments
      .flag("--real", "a shape (..., 2, 2, 2) is a batch of real matrices",
            [&options] { options.pairs = io::Pairs::real; })
      .excludes(pairs);
}

void declare_device(Arguments& arguments, DeviceChoice& device) {
  arguments.choice<DeviceChoice>(
      "--device", "auto (the default) takes the CPU if a rank has no GPU", device,
      {{"auto", DeviceChoice::automatic}, {"gpu", DeviceChoice::gpu}, {"cpu", DeviceChoice::cpu}});
}

void declare_computing(Arguments& arguments, DeviceChoice& device, std::optional<Index>& memory,
                       io::OutputOptions& options) {
  declare_device(arguments, device);
  arguments.bytes("--memory", "the cap on each rank's buffers, such as 512M", memory);
  arguments.flag("--allow-flagged", "exit with 0 instead of 3 when matrices are flagged", options.allow_flagged);
}

}  // namespace shoal::cli
