#include "inspect/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/text.hpp"

namespace shoal::inspect {
namespace {

std::string figure(double value) { return std::isnan(value) ? "-" : fmt::format("{:.3g}", value); }

std::string counted(Index count, const char* one, const char* many) {
  return fmt::format("{} {}", fmt::group_digits(count), count == 1 ? one : many);
}

void cut(Table& table, Index total, std::size_t most_rows, const char* where) {
  table.rows.resize(std::min(table.rows.size(), most_rows));
  if (total > std::ssize(table.rows))
    table.note = fmt::format("and {} more; {}", total - std::ssize(table.rows), where);
}

Table input_table(const std::vector<Entry>& entries, std::size_t most_rows) {
  Table table{"Datasets", {"dataset", "shape", "how it is read"}};
  for (const Entry& entry : entries) {
    if (!entry.dataset) {
      table.rows.push_back({entry.path, "-", "refused: " + entry.refusal});
      continue;
    }
    const char* caveat = entry.dataset->reads_both_ways() ? "; needs --real or --complex-pairs" : "";
    table.rows.push_back({entry.path, io::to_string(entry.dataset->shape), entry.dataset->summary() + caveat});
  }
  cut(table, std::ssize(entries), most_rows, "--json lists them all");
  return table;
}

Table job_table(const Result& result) {
  Table table{"Job", {}, {{"command", "shoal " + result.command}, {"version", result.version}}};
  if (result.saved) return table;
  table.rows.push_back({"ran on", fmt::format("{}, {}", counted(result.rank_count, "rank", "ranks"),
                                              result.device == "gpu" ? "GPU" : "CPU")});
  table.rows.push_back({"time", fmt::format("{:.3f} s", result.seconds)});
  if (result.groups > 1) table.rows.push_back({"groups", std::to_string(result.groups)});
  if (result.resumed > 0) table.rows.push_back({"resumed", counted(result.resumed, "matrix", "matrices")});
  return table;
}

Table measure_table(const Result& result) {
  Table table{measures_title, {"measure", "least", "geometric mean", "largest", "at", "limit", "not finite"}};
  for (const Measure& measure : result.measures) {
    const auto show = [&](double value) {
      return measure.name == "rank" ? fmt::format("{:.0f}", value) : figure(value);
    };
    std::string limit = figure(measure.least_limit);
    if (measure.largest_limit > measure.least_limit) limit += " to " + figure(measure.largest_limit);
    table.rows.push_back({measure.name, show(measure.least),
                          measure.bins.empty() ? "-" : show(measure.geometric_mean()), show(measure.largest),
                          std::isnan(measure.largest) ? "-" : measure.where_largest.text(), limit,
                          std::to_string(measure.not_finite)});
  }
  return table;
}

Table reason_table(const Result& result) {
  Table table{"Flags", {"matrices", "reason"}};
  for (const auto& [reason, count] : result.reasons) table.rows.push_back({std::to_string(count), reason});
  return table;
}

Table flagged_table(const Result& result, std::size_t most_rows) {
  Table table{"Flagged matrices", {"matrix", "info", "reason", "values"}};
  for (const Flagged& flagged : result.flagged) {
    std::vector<std::string> values;
    for (const auto& [name, value, limit] : flagged.values) {
      if (std::isnan(value)) continue;
      values.push_back(fmt::format("{} {}{}", name, figure(value), value > limit ? " > " + figure(limit) : ""));
    }
    table.rows.push_back({flagged.location.text(), std::to_string(flagged.info), flagged.reason,
                          fmt::format("{}", fmt::join(values, ", "))});
  }
  cut(table, result.flagged_count(), most_rows, "the dataset info has them all");
  return table;
}

Table stage_table(const Result& result) {
  Table table{stages_title, {"stage", "least", "mean", "most", "on rank"}};
  table.note = "Stages overlap, so they may add up to more than the job's time.";
  for (std::size_t stage = 0; stage < io::stage_names.size() && !result.ranks.empty(); ++stage) {
    const auto seconds = [stage](const io::StageSeconds& rank) { return rank.seconds.at(stage); };
    double sum = 0;
    for (const io::StageSeconds& rank : result.ranks) sum += seconds(rank);
    const auto most = std::ranges::max_element(result.ranks, {}, seconds);
    table.rows.push_back({io::stage_names.at(stage),
                          fmt::format("{:.3f}", seconds(std::ranges::min(result.ranks, {}, seconds))),
                          fmt::format("{:.3f}", sum / static_cast<double>(result.ranks.size())),
                          fmt::format("{:.3f}", seconds(*most)), std::to_string(most - result.ranks.begin())});
  }
  return table;
}

Table dataset_table(const Result& result) {
  Table table{"Datasets", {"dataset", "shape"}};
  for (const auto& [path, shape] : result.datasets) table.rows.push_back({path, io::to_string(shape)});
  cut(table, result.dataset_count, result.datasets.size(), "h5ls -r lists them all");
  return table;
}

std::string aligned(const Table& table) {
  std::vector<std::vector<std::string>> lines = table.rows;
  if (!table.header.empty()) lines.insert(lines.begin(), table.header);
  constexpr std::size_t widest = 60;  // a longer cell shifts only its own line
  std::vector<std::size_t> widths(lines.front().size());
  for (const auto& cells : lines) {
    for (std::size_t i = 0; i + 1 < cells.size(); ++i)
      widths[i] = std::max(widths[i], std::min(widest, cells[i].size()));
  }
  std::string text = "\n" + table.title + "\n";
  for (const auto& cells : lines) {
    for (std::size_t i = 0; i < cells.size(); ++i) text += fmt::format("  {:{}}", io::printable(cells[i]), widths[i]);
    text += "\n";
  }
  return table.note.empty() ? text : text + "  " + table.note + "\n";
}

}  // namespace

std::string headline(const Summary& summary) {
  if (!summary.result) return "an input with " + counted(std::ssize(summary.entries), "dataset", "datasets");
  const Result& result = *summary.result;
  if (result.saved) {
    return fmt::format("unfinished, with {} saved; run its command again to finish it",
                       counted(*result.saved, "matrix", "matrices"));
  }
  const Index flagged = result.flagged_count();
  return fmt::format("a result of {}, {} flagged", counted(result.matrices, "matrix", "matrices"),
                     flagged == 0 ? "none" : std::to_string(flagged));
}

std::vector<Table> tables(const Summary& summary, std::size_t most_rows) {
  constexpr std::size_t datasets_per_row = 5;  // an input's datasets are all that there is to show of it
  std::vector<Table> all{input_table(summary.entries, most_rows * datasets_per_row)};
  if (const std::optional<Result>& result = summary.result) {
    all = {job_table(*result),   measure_table(*result), reason_table(*result), flagged_table(*result, most_rows),
           stage_table(*result), dataset_table(*result)};
  }
  std::erase_if(all, [](const Table& table) { return table.rows.empty(); });
  return all;
}

std::string to_text(const Summary& summary) {
  constexpr std::size_t most_rows = 20;
  std::string text = fmt::format("{}: {}\n", io::printable(summary.file), headline(summary));
  for (const Table& table : tables(summary, most_rows)) text += aligned(table);
  return text;
}

}  // namespace shoal::inspect
