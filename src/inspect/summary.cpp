#include "inspect/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "comm/failure.hpp"
#include "core/scalar.hpp"
#include "inspect/slices.hpp"
#include "io/info_meaning.hpp"

namespace shoal::inspect {
namespace {

constexpr std::array measured{"residual", "orthogonality", "deviation", "rcond", "error", "rank"};

double number(hid_t object, const char* name) {
  const std::vector<double> values = io::number_attribute(object, name);
  return values.empty() ? Measure::none : values.front();
}

Index whole_number(hid_t object, const char* name) {
  const std::vector<Index> values = io::number_attribute<Index>(object, name);
  return values.empty() ? 0 : values.front();
}

template <class Counts>
Index total_of(const Counts& counts) {
  return std::accumulate(counts.begin(), counts.end(), Index{0},
                         [](Index sum, const auto& each) { return sum + each.second; });
}

/// Returns whether the value is the largest so far.
bool tally(Measure& measure, double value) {
  if (!std::isfinite(value)) {
    ++measure.not_finite;
    return false;
  }
  if (value > 0) {
    const double logarithm = std::log10(value);
    measure.log_sum += logarithm;
    ++measure.bins[static_cast<int>(std::floor(logarithm * Measure::bins_per_decade))];
  } else {
    ++measure.zeros;
  }
  const bool is_largest = std::isnan(measure.largest) || value > measure.largest;
  measure.least = std::fmin(measure.least, value);
  measure.largest = std::fmax(measure.largest, value);
  return is_largest;
}

/// Adds one group of datasets, which has an `info`, to a result's summary.
class GroupReader {
 public:
  GroupReader(hid_t file, const std::string& group, const std::set<std::string>& names, Result& result)
      : file_(file), group_(group), names_(names), result_(result), first_flagged_(result.flagged.size()) {}

  void read() {
    ++result_.groups;
    read_info();
    for (const std::string name : measured) {
      if (names_.contains(name)) read_measure(name);
    }
    if (names_.contains("decay") && result_.decays.size() < Result::most_decays) read_decay();
    for (const std::string& name : names_) {
      if (result_.datasets.size() == Result::most_datasets) break;
      result_.datasets.emplace_back(group_ + "/" + name, dataset_shape(open(name)));
    }
  }

 private:
  [[nodiscard]] io::Handle open(const std::string& name) const {
    return {H5Dopen2(file_, (group_ + "/" + name).c_str(), H5P_DEFAULT), "open a result's dataset"};
  }

  [[nodiscard]] Location locate(Index position) const { return {group_, unravel(position, batch_)}; }

  /// The order of the factored matrices, which is the number of rows of a solution.
  [[nodiscard]] Index matrix_order() const {
    const io::Handle dataset = open(names_.contains("LU") ? "LU" : "X");
    const io::Shape shape = dataset_shape(dataset);
    if (shape.size() <= batch_.size()) throw Refusal(fmt::format("{}/info does not fit its group", group_));
    return io::text_attribute(dataset, "order") == "column" ? shape.back() : shape[batch_.size()];
  }

  void read_info() {
    const io::Handle dataset = open("info");
    batch_ = dataset_shape(dataset);
    result_.matrices += io::element_count(batch_);
    std::map<Index, Index> counts;
    for_each_slice(dataset, [&](Index first, std::span<const double> values) {
      for (Index i = 0; i < std::ssize(values); ++i) {
        if (values[i] == 0) continue;
        const Index info = std::lround(values[i]);
        ++counts[info];
        if (result_.flagged.size() == Result::most_flagged) continue;
        result_.flagged.push_back({locate(first + i), info});
        positions_.push_back(first + i);
      }
    });
    const Index n = !counts.empty() && counts.rbegin()->first > 0 ? matrix_order() : 0;
    for (const auto& [info, count] : counts) result_.reasons[io::meaning_of_info(info, n)] += count;
    for (Flagged& flagged : std::span(result_.flagged).subspan(first_flagged_)) {
      flagged.reason = io::meaning_of_info(flagged.info, n);
    }
  }

  Measure& measure_named(const std::string& name) {
    const auto found = std::ranges::find(result_.measures, name, &Measure::name);
    return found != result_.measures.end() ? *found : result_.measures.emplace_back(Measure{name});
  }

  void read_measure(const std::string& name) {
    const io::Handle dataset = open(name);
    if (dataset_shape(dataset) != batch_) throw Refusal(fmt::format("{}/{} and info differ in shape", group_, name));
    const bool reciprocal = name == "rcond";
    Measure& measure = measure_named(reciprocal ? "condition" : name);
    const double limit = number(dataset, "threshold");
    measure.least_limit = std::fmin(measure.least_limit, limit);
    measure.largest_limit = std::fmax(measure.largest_limit, limit);
    std::size_t next = 0;  // of this group's flagged matrices
    for_each_slice(dataset, [&](Index first, std::span<const double> values) {
      std::optional<Index> largest;
      for (Index i = 0; i < std::ssize(values); ++i) {
        const double value = reciprocal ? 1 / values[i] : values[i];
        if (tally(measure, value)) largest = first + i;
        if (next == positions_.size() || positions_[next] != first + i) continue;
        result_.flagged[first_flagged_ + next++].values.push_back({measure.name, value, limit});
      }
      if (largest) measure.where_largest = locate(*largest);
    });
  }

  void read_decay() {
    constexpr Index most_points = 400;
    const io::Handle dataset = open("decay");
    const Index pivots = io::element_count(dataset_shape(dataset));
    Decay& decay = result_.decays.emplace_back(Decay{group_});
    for_each_slice(dataset, [&](Index first, std::span<const double> values) {
      for (Index k = first; k < first + std::ssize(values); ++k) {
        if (k % ceil_div(pivots, most_points) == 0 || k == pivots - 1)
          decay.points.emplace_back(k + 1, values[k - first]);
      }
    });
  }

  hid_t file_;
  const std::string& group_;
  const std::set<std::string>& names_;
  Result& result_;
  std::size_t first_flagged_;
  io::Shape batch_;
  std::vector<Index> positions_;  // of this group's matrices in result_.flagged
};

std::vector<io::StageSeconds> read_rank_seconds(hid_t file) {
  const std::vector<double> table = io::number_attribute(file, "rank_seconds");
  std::vector<io::StageSeconds> ranks;
  for (std::span rest(table); rest.size() >= io::stage_names.size() && !std::isnan(rest[0]);
       rest = rest.subspan(io::stage_names.size())) {
    std::copy_n(rest.begin(), io::stage_names.size(), ranks.emplace_back().seconds.begin());
  }
  return ranks;
}

/// Shorter names first, so that /2 comes before /10.
struct NumericOrder {
  bool operator()(const std::string& a, const std::string& b) const {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  }
};

}  // namespace

std::string Location::text() const {
  if (index.empty()) return group.empty() ? "the matrix" : group;
  return fmt::format("{}[{}]", group, fmt::join(index, ", "));
}

Index Measure::positives() const { return total_of(bins); }

double Measure::geometric_mean() const { return std::pow(10.0, log_sum / static_cast<double>(positives())); }

Index Result::flagged_count() const { return total_of(reasons); }

std::optional<Result> read_result(const io::InputFile& file) {
  const auto lock = io::lock_hdf5();
  const auto text = [&](const char* name) { return io::text_attribute(file.id(), name).value_or(""); };
  Result result{text("command"), text("shoal_version")};
  if (result.version.empty()) return std::nullopt;
  if (whole_number(file.id(), "flagged") < 0) {
    result.saved = whole_number(file.id(), "checkpoint");
    return result;
  }
  std::map<std::string, std::set<std::string>, NumericOrder> groups;
  for (const std::string& path : file.list()) {
    groups[path.substr(0, path.rfind('/'))].insert(path.substr(path.rfind('/') + 1));
    ++result.dataset_count;
  }
  for (const auto& [group, names] : groups) {
    if (names.contains("info")) GroupReader(file.id(), group, names, result).read();
  }
  if (result.groups == 0 && result.dataset_count > 0) return std::nullopt;  // generate's output is an input
  result.device = text("device");
  result.resumed = whole_number(file.id(), "resumed");
  result.seconds = number(file.id(), "seconds");
  result.rank_count = whole_number(file.id(), "ranks");
  result.ranks = read_rank_seconds(file.id());
  return result;
}

}  // namespace shoal::inspect
