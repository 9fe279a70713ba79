#include "job/batch/batch_job.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "job/batch/summary.hpp"

namespace shoal::batch {
namespace {

/// How operands are read is left out: it shows in their fingerprint.
std::string mathematics_of(const Operation& operation, const MathOptions& options) {
  std::string text = operation.name + operation.mathematics;
  if (options.precision)
    text += options.precision == Precision::float32 ? " --precision single" : " --precision double";
  if (options.no_check) text += " --no-check";
  if (options.threshold) text += fmt::format(" --threshold {}", *options.threshold);
  if (!options.compare.empty()) text += " --compare";
  if (options.compare_tolerance) text += fmt::format(" --compare-tol {}", *options.compare_tolerance);
  return text;
}

std::vector<Task> describe_tasks(const Operation& operation, const BatchOptions& options) {
  Operands operands(options.input, operation.input, options.math.reading);
  std::vector<Task> tasks;
  for (const io::Match& match : operands.input().matches) {
    TaskBuilder builder(operands, match, operation, options.math);
    operation.describe(builder);
    tasks.push_back(builder.finish());
  }
  return tasks;
}

}  // namespace

Exit run_batch(Session& session, const Invocation& invocation, const Operation& operation, BatchOptions options) {
  const Stopwatch running;
  const Ranks& world = session.world();
  options.output.skip_existing |= invocation.skip_finished;
  std::optional<Plan> plan;
  io::JobIdentity identity(mathematics_of(operation, options.math));
  world.agree([&] {
    plan.emplace(describe_tasks(operation, options));
    for (const Task& task : plan->tasks()) {
      for (const TaskInput& input : task.inputs) identity.add_input(input.dataset);
    }
  });
  io::Output output(world, options.output, std::move(identity), invocation.line());
  if (output.skipped()) return *output.skipped();

  Context& context = session.context(options.device);
  const bool fell_back = options.device == DeviceChoice::automatic && context.device() == Device::cpu;
  const std::string label = operation.name + (fell_back ? " on the CPU" : "");
  const Completion completion = run_pipeline(session, context, *plan, output,
                                             {label, options.output, options.memory, options.checkpoint_seconds});
  if (world.is_root() && !options.output.quiet) {
    const std::string text =
        fmt::format("{}: wrote {} with {} {} in {:.3g} s, using {}\n{}", operation.name, options.output.path,
                    plan->count(), plan->count() == 1 ? "matrix" : "matrices", running.seconds(),
                    session.describe(options.device), summarise(*plan, completion));
    static_cast<void>(std::fputs(text.c_str(), stdout));  // the result stands even if nobody reads this
  }
  return completion.exit;
}

}  // namespace shoal::batch
