#include "io/json.hpp"

#include <cmath>

#include "inspect/inspect.hpp"

namespace shoal::inspect {
namespace {

using io::Json;

template <class Range, class Convert>
Json array_of(const Range& range, Convert convert) {
  Json array = Json::array();
  for (const auto& each : range) array.push_back(convert(each));
  return array;
}

Json entry_json(const Entry& entry) {
  if (!entry.dataset) return {{"path", entry.path}, {"refused", entry.refusal}};
  const io::Dataset& dataset = *entry.dataset;
  return {{"path", entry.path},
          {"shape", dataset.shape},
          {"count", dataset.count()},
          {"rows", dataset.rows()},
          {"cols", dataset.cols()},
          {"type", io::name_of(dataset.type)},
          {"stored_type", dataset.stored_type},
          {"order", dataset.order == Order::row ? "row" : "column"},
          {"storage", dataset.storage},
          {"real_or_complex", dataset.reads_both_ways()}};
}

Json location_json(const Location& location) {
  return {{"group", location.group.empty() ? "/" : location.group}, {"index", location.index}};
}

Json measure_json(const Measure& measure) {
  const auto bin_json = [](const auto& bin) {
    const auto edge = [](int k) { return std::pow(10.0, static_cast<double>(k) / Measure::bins_per_decade); };
    return Json{{"from", edge(bin.first)}, {"to", edge(bin.first + 1)}, {"count", bin.second}};
  };
  return {{"least", measure.least},
          {"geometric_mean", measure.geometric_mean()},
          {"largest", measure.largest},
          {"largest_at", std::isnan(measure.largest) ? Json() : location_json(measure.where_largest)},
          {"least_limit", measure.least_limit},
          {"largest_limit", measure.largest_limit},
          {"zeros", measure.zeros},
          {"not_finite", measure.not_finite},
          {"histogram", array_of(measure.bins, bin_json)}};
}

Json flagged_json(const Flagged& flagged) {
  Json json = location_json(flagged.location);
  json["info"] = flagged.info;
  json["reason"] = flagged.reason;
  for (const Flagged::Value& each : flagged.values) json[each.name] = each.value;
  return json;
}

Json stages_json(const io::StageSeconds& rank) {
  Json json;
  for (std::size_t stage = 0; stage < io::stage_names.size(); ++stage)
    json[io::stage_names.at(stage)] = rank.seconds.at(stage);
  return json;
}

Json result_json(const Result& result) {
  Json json{
      {"kind", result.saved ? "unfinished" : "result"}, {"command", result.command}, {"shoal_version", result.version}};
  if (result.saved) {
    json["saved"] = *result.saved;
    return json;
  }
  Json measures = Json::object();
  for (const Measure& measure : result.measures) measures[measure.name] = measure_json(measure);
  json.update({{"device", result.device},
               {"ranks", result.rank_count},
               {"seconds", result.seconds},
               {"groups", result.groups},
               {"matrices", result.matrices},
               {"resumed", result.resumed},
               {"flagged", result.flagged_count()},
               {"reasons", result.reasons},
               {"flagged_matrices", array_of(result.flagged, flagged_json)},
               {"measures", measures},
               {"decay", array_of(result.decays,
                                  [](const Decay& d) {
                                    return Json{{"group", d.group.empty() ? "/" : d.group}, {"points", d.points}};
                                  })},
               {"rank_seconds", array_of(result.ranks, stages_json)},
               {"dataset_count", result.dataset_count},
               {"datasets", array_of(result.datasets, [](const auto& d) {
                  return Json{{"path", d.first}, {"shape", d.second}};
                })}});
  return json;
}

}  // namespace

std::string to_json(const Summary& summary) {
  Json json{{"file", summary.file}};
  json.update(summary.result ? result_json(*summary.result)
                             : Json{{"kind", "input"}, {"datasets", array_of(summary.entries, entry_json)}});
  return io::to_text(json);
}

}  // namespace shoal::inspect
