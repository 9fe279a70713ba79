#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "inspect/charts.hpp"
#include "inspect/inspect.hpp"
#include "inspect/tables.hpp"
#include "io/text.hpp"

namespace shoal::inspect {
namespace {

constexpr const char* style = R"(
:root { color-scheme: light dark; --ink: #1c2530; --faint: #5b6775; --line: #dde2e8; --good: #14753f; --bad: #c0392b }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e9ef; --faint: #9aa7b5; --line: #39434f; --good: #58c98a; --bad: #ff7f6e }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); max-width: 980px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.5em; margin: 0; overflow-wrap: anywhere }
h2 { font-size: 1.1em; margin: 1.8em 0 .4em }
header p { font-size: 1.15em; margin: .2em 0 }
header p::first-letter { text-transform: uppercase }
.good { color: var(--good) } .bad { color: var(--bad) }
.scroll { max-height: 27em; overflow: auto; width: fit-content; max-width: 100% }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .2em 1.6em .2em 0; border-bottom: 1px solid var(--line) }
td:not(:last-child) { white-space: nowrap }
th { position: sticky; top: 0; background: Canvas; font-weight: 500 }
th, figcaption, .note { color: var(--faint); font-size: .9em }
.bars { width: 100%; table-layout: fixed; min-width: 36em } .bars th:first-child { width: 3em }
.bars td + td { background: linear-gradient(90deg, #3b82c466 var(--share), #0000 0) content-box }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(400px, 100%), 1fr)); gap: 1em 2em }
figure { margin: 0 } figcaption { text-align: center }
svg text { font-size: 12px; fill: var(--faint) }
.grid { stroke: var(--line) } .axis { stroke: var(--faint) } .limit { stroke: var(--bad); stroke-dasharray: 4 3 }
.within { fill: #3b82c4 } .over { fill: var(--bad) }
polyline { fill: none; stroke: currentColor; stroke-width: 1.8 }
.series0 { color: #3b82c4 } .series1 { color: #d97a16 } .series2 { color: #1f9e74 }
.series3 { color: #c263a5 } .series4 { color: #8a6fd1 } .series5 { color: #8c8c2a }
)";

std::string escaped(const std::string& text) {
  std::string html;
  for (const char c : io::printable(text)) {
    html +=
        std::string_view("&<>\"'").find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("&#{};", int{c});
  }
  return html;
}

std::string row_of(const std::vector<std::string>& cells, const char* tag) {
  std::string html;
  for (const std::string& cell : cells) html += fmt::format("<{0}>{1}</{0}>", tag, escaped(cell));
  return cells.empty() ? "" : "<tr>" + html + "</tr>\n";
}

std::string section(const std::string& title, const char* table_class, const std::string& rows,
                    const std::string& note) {
  return fmt::format("<h2>{}</h2>\n<div class=\"scroll\"><table class=\"{}\">\n{}</table></div>\n{}", escaped(title),
                     table_class, rows, note.empty() ? "" : "<p class=\"note\">" + escaped(note) + "</p>\n");
}

std::string section(const Table& table) {
  std::string rows = row_of(table.header, "th");
  for (const auto& cells : table.rows) rows += row_of(cells, "td");
  return section(table.title, "plain", rows, table.note);
}

std::string figure(const std::string& svg, const std::string& caption) {
  return svg.empty() ? "" : fmt::format("<figure>{}<figcaption>{}</figcaption></figure>\n", svg, caption);
}

std::string decay_legend(const Result& result) {
  if (result.groups == 1) return "";
  std::string legend;
  for (std::size_t series = 0; series < result.decays.size(); ++series) {
    legend += fmt::format("<b class=\"series{}\">&#9473; {}</b> ", series, escaped(result.decays[series].group));
  }
  return legend + (result.groups > std::ssize(result.decays) ? fmt::format("of {} matrices", result.groups) : "");
}

std::string not_drawn(const Measure& measure) {
  std::vector<std::string> parts;
  if (measure.zeros > 0) parts.push_back(fmt::format("{} exactly zero", measure.zeros));
  if (measure.not_finite > 0) parts.push_back(fmt::format("{} not finite", measure.not_finite));
  return parts.empty() ? "" : fmt::format("Not drawn: {}", fmt::join(parts, ", "));
}

std::string figures(const Result& result) {
  std::string html = figure(decay_chart(result.decays), decay_legend(result));
  for (const Measure& measure : result.measures) {
    if (measure.bins.empty() || result.matrices == 1) continue;
    html += figure(histogram(measure), not_drawn(measure));
  }
  return html.empty() ? "" : "<h2>Figures</h2>\n<div class=\"figures\">\n" + html + "</div>\n";
}

std::string rank_bars(const Result& result) {
  double longest = 1e-9;
  for (const io::StageSeconds& rank : result.ranks) longest = std::max(longest, std::ranges::max(rank.seconds));
  std::vector<std::string> header{"rank"};
  header.insert(header.end(), io::stage_names.begin(), io::stage_names.end());
  std::string rows = row_of(header, "th");
  for (std::size_t rank = 0; rank < result.ranks.size(); ++rank) {
    rows += fmt::format("<tr><td>{}</td>", rank);
    for (const double seconds : result.ranks[rank].seconds) {
      rows += fmt::format("<td style=\"--share:{:.0f}%\">{:.3f}</td>", 100 * seconds / longest, seconds);
    }
    rows += "</tr>\n";
  }
  return result.ranks.empty() ? "" : section("Seconds by rank", "bars", rows, "");
}

}  // namespace

std::string to_html(const Summary& summary) {
  constexpr std::size_t most_rows = 200;
  const std::optional<Result>& result = summary.result;
  std::string body;
  for (const Table& table : tables(summary, most_rows)) {
    body += section(table);
    if (table.title == measures_title) body += figures(*result);
    if (table.title == stages_title) body += rank_bars(*result);
  }
  const char* verdict = result && (result->saved || result->flagged_count() > 0) ? "bad" : "good";
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0} - Shoal</title>
<style>{1}</style>
</head>
<body>
<header><h1>{0}</h1><p class="{2}">{3}</p></header>
{4}</body>
</html>
)",
                     escaped(summary.file), style, result ? verdict : "note", escaped(headline(summary)), body);
}

}  // namespace shoal::inspect
