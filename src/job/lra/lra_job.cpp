#include "job/lra/lra_job.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "io/operand.hpp"
#include "job/batch/progress.hpp"
#include "job/lra/decomposer.hpp"

namespace shoal::lra_job {
namespace {

std::string mathematics_of(const Options& options) {
  const LraOptions& lra = options.lra;
  constexpr std::array methods{"auto", "fast", "exact"};
  std::string text = fmt::format("lra --select {} --method {} --oversample {} --seed {}",
                                 lra.select == Select::rows ? "rows" : "columns",
                                 methods.at(static_cast<std::size_t>(lra.method)), lra.oversample, lra.seed);
  if (lra.tolerance) text += fmt::format(" --tol {}", *lra.tolerance);
  if (lra.absolute_tolerance) text += fmt::format(" --abs-tol {}", *lra.absolute_tolerance);
  if (lra.max_rank) text += fmt::format(" --max-rank {}", *lra.max_rank);
  return text + (options.skeleton ? " --skeleton" : "") + (options.svd ? " --svd" : "");
}

/// A line for each of the first few decompositions, and for the first few that missed the tolerance.
class Summary {
 public:
  void add(const io::Dataset& dataset) {
    if (++datasets_ <= most_lines) lines_ += fmt::format("  A = {}: {}\n", dataset.name(), dataset.summary());
  }

  void add(const Finding& finding) {
    const bool missed = finding.info != info::good;
    flagged_ += missed ? 1 : 0;
    if (++matrices_ > most_lines && (!missed || flagged_ > most_lines)) return;
    lines_ += fmt::format("  {}rank {}, relative error {:.3g}, by the {} method{}{}\n",
                          finding.group.empty() ? "" : finding.group.substr(0, finding.group.size() - 1) + ": ",
                          finding.rank, finding.error, finding.method == LraMethod::exact ? "exact" : "fast",
                          finding.streamed ? ", streamed from the file" : "",
                          missed ? "; flagged: the tolerance was missed" : "");
  }

  [[nodiscard]] Index matrices() const { return matrices_; }
  [[nodiscard]] Index flagged() const { return flagged_; }

  [[nodiscard]] std::string text() const {
    return matrices_ == 1 ? lines_ : lines_ + fmt::format("  {} matrices, {} flagged\n", matrices_, flagged_);
  }

 private:
  static constexpr Index most_lines = 8;
  Index datasets_ = 0;
  Index matrices_ = 0;
  Index flagged_ = 0;
  std::string lines_;
};

Summary decompose_all(const Ranks& world, Decomposer& decomposer, const io::Operand& input, const io::Output& output,
                      bool quiet) {
  Index total = 0;
  for (const io::Match& match : input.matches) total += match.dataset.count();
  batch::Progress progress("lra", 0, total, quiet || !world.is_root());
  Summary summary;
  for (const auto& [key, dataset] : input.matches) {
    summary.add(dataset);
    std::optional<io::Reader> reader;
    world.agree([&, &dataset = dataset] { reader.emplace(dataset, output.folder()); });
    const std::string parent = input.patterned ? dataset.path : "";
    for (Index matrix = 0; matrix < dataset.count(); ++matrix) {
      const std::string group = dataset.batch().empty() ? parent : fmt::format("{}/{}", parent, matrix);
      summary.add(decomposer.decompose(dataset, *reader, matrix, group.empty() ? group : group + "/"));
      progress.show(summary.matrices());
    }
  }
  return summary;
}

}  // namespace

Exit run(Session& session, const Invocation& invocation, Options options) {
  const Stopwatch running;
  const Ranks& world = session.world();
  options.output.skip_existing |= invocation.skip_finished;
  io::Operand input;
  io::JobIdentity identity(mathematics_of(options));
  world.agree([&] {
    input = io::OperandFinder().find_input(options.input, "A", options.reading);
    for (const io::Match& match : input.matches) identity.add_input(match.dataset);
  });
  io::Output output(world, options.output, std::move(identity), invocation.line());
  if (output.skipped()) return *output.skipped();

  Decomposer decomposer(session, output, options);
  Summary summary;
  try {
    summary = decompose_all(world, decomposer, input, output, options.output.quiet);
  } catch (const AgreedFailure&) {
    if (output.started()) output.discard();  // there is nothing to resume from
    throw;
  }
  io::StageSeconds seconds = decomposer.seconds();
  const Exit code = output.finish(decomposer.device(), summary.flagged(), seconds);
  if (!world.is_root() || options.output.quiet) return code;
  using enum io::Stage;
  const std::string text = fmt::format(
      "lra: wrote {} in {:.3g} s, using {}\n{}  kernels {:.3g} s, communication {:.3g} s{}, read {:.3g} s, write "
      "{:.3g} s\n",
      options.output.path, running.seconds(), session.describe(options.device), summary.text(), seconds[compute],
      seconds[communication], world.size() > 1 ? fmt::format(" through {}", decomposer.transport()) : "", seconds[read],
      seconds[write]);
  static_cast<void>(std::fputs(text.c_str(), stdout));  // the result stands even if nobody reads this
  return code;
}

}  // namespace shoal::lra_job
