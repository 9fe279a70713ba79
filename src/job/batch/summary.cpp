#include "job/batch/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/info_meaning.hpp"

namespace shoal::batch {
namespace {

std::string line(std::string_view label, const std::string& text) { return fmt::format("  {:14}{}\n", label, text); }

std::vector<const TaskResult*> measures_of(const Task& task) {
  std::vector<const TaskResult*> measures;
  for (const TaskResult& result : task.results) {
    if (result.worst != Worst::unreported) measures.push_back(&result);
  }
  return measures;
}

std::string with_limit(double value, const TaskResult& measure) {
  if (!measure.threshold) return fmt::format("{:.3g}", value);
  return fmt::format("{:.3g} (limit {:.3g})", value, *measure.threshold);
}

/// "matrix 617", "matrix (2, 5)" or "/k/H2, matrix 1", counting from 0.
std::string name_matrix(const Plan& plan, Index matrix) {
  const std::size_t which = plan.task_of(matrix);
  const Task& task = plan.tasks()[which];
  if (task.batch.empty()) return task.group.empty() ? "the matrix" : task.group;
  io::Shape position(task.batch.size());
  Index rest = matrix - plan.start_of(which);
  for (std::size_t axis = position.size(); axis-- > 0; rest /= task.batch[axis])
    position[axis] = rest % task.batch[axis];
  return fmt::format("{}{}matrix {}", task.group, task.group.empty() ? "" : ", ",
                     position.size() == 1 ? std::to_string(position[0]) : io::to_string(position));
}

std::string describe_operands(const Plan& plan) {
  constexpr std::size_t most_shown = 3;
  const std::vector<Task>& tasks = plan.tasks();
  std::string text;
  for (std::size_t i = 0; i < tasks.front().inputs.size(); ++i) {
    const TaskInput& first = tasks.front().inputs[i];
    const std::size_t datasets = first.dataset.name() == tasks.back().inputs[i].dataset.name() ? 1 : tasks.size();
    for (std::size_t t = 0; t < std::min(datasets, most_shown); ++t) {
      const io::Dataset& dataset = tasks[t].inputs[i].dataset;
      text += line(t == 0 ? first.name : "", fmt::format("{}: {}", dataset.name(), dataset.summary()));
    }
    if (datasets > most_shown) text += line("", fmt::format("and {} more datasets", datasets - most_shown));
  }
  return text;
}

std::string describe_worst(const Plan& plan, const Tally& tally) {
  std::string text;
  for (std::size_t m = 0; m < most_measures; ++m) {
    const Extreme& worst = tally.worst.at(m);
    if (worst.matrix < 0) continue;
    const TaskResult& measure = *measures_of(plan.tasks()[plan.task_of(worst.matrix)]).at(m);
    text += line(measure.name, fmt::format("worst {}{}", with_limit(std::abs(worst.badness), measure),
                                           plan.count() == 1 ? "" : " at " + name_matrix(plan, worst.matrix)));
  }
  return text;
}

std::string describe_flagged(const Plan& plan, const Tally& tally) {
  std::string text =
      line("flagged", tally.flagged == 0 ? "none" : fmt::format("{} of {}", tally.flagged, plan.count()));
  const Index listed = std::min(tally.flagged, std::ssize(tally.first_flagged));
  for (const FlaggedMatrix& flagged : std::span(tally.first_flagged).first(listed)) {
    const Task& task = plan.tasks()[plan.task_of(flagged.matrix)];
    text += fmt::format("    {}: info {}, {}", name_matrix(plan, flagged.matrix), flagged.info,
                        io::meaning_of_info(flagged.info, task.n));
    const std::vector<const TaskResult*> measures = measures_of(task);
    const bool has_values = flagged.info == info::failed_check || flagged.info > task.n;
    for (std::size_t m = 0; has_values && m < measures.size(); ++m) {
      text += fmt::format("; {} {}", measures[m]->name, with_limit(flagged.measures.at(m), *measures[m]));
    }
    text += '\n';
  }
  if (tally.flagged > listed) text += fmt::format("    and {} more: see the dataset info\n", tally.flagged - listed);
  return text;
}

}  // namespace

std::string summarise(const Plan& plan, const Completion& completion) {
  std::string text = describe_operands(plan);
  if (completion.resumed > 0)
    text += line("resumed", fmt::format("{} matrices from an earlier run", completion.resumed));
  return text + describe_worst(plan, completion.tally) + describe_flagged(plan, completion.tally);
}

}  // namespace shoal::batch
