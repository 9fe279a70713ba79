// What `inspect` finds in a file. A result's summary does not grow with the number of its matrices or groups.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/dataset.hpp"
#include "io/result_format.hpp"

namespace shoal::inspect {

/// A dataset, as it would be read.
struct Entry {
  std::string path;
  std::optional<io::Dataset> dataset;
  std::string refusal;  ///< why it cannot be read
};

/// A matrix of a result.
struct Location {
  std::string group;  ///< empty for the root
  io::Shape index;    ///< along the batch axes, from 0

  /// "[617]", or "/k/H2[3, 4]"
  [[nodiscard]] std::string text() const;
};

/// The spread of one per-matrix quantity over all groups.
struct Measure {
  static constexpr int bins_per_decade = 8;
  static constexpr double none = std::numeric_limits<double>::quiet_NaN();

  std::string name;
  Index zeros = 0;
  Index not_finite = 0;
  std::map<int, Index> bins;  ///< bin k counts the values from 10^(k / bins_per_decade) up to the next bin
  double log_sum = 0;
  double least = none;
  double largest = none;
  Location where_largest;
  double least_limit = none;  ///< the limit depends on the size, which may differ between groups
  double largest_limit = none;

  [[nodiscard]] Index positives() const;
  /// Of the positive values.
  [[nodiscard]] double geometric_mean() const;
};

struct Flagged {
  struct Value {
    std::string name;
    double value;
    double limit;  ///< NaN if it has none
  };
  Location location;
  Index info = 0;
  std::string reason;
  std::vector<Value> values;
};

/// The relative error of a low-rank approximation after each pivot, thinned out if there are many.
struct Decay {
  std::string group;
  std::vector<std::pair<Index, double>> points;
};

struct Result {
  static constexpr std::size_t most_datasets = 20;
  static constexpr std::size_t most_flagged = 1000;
  static constexpr std::size_t most_decays = 6;

  std::string command;
  std::string version;
  std::optional<Index> saved;  ///< only in an unfinished result, of which nothing below is known
  std::string device;
  Index resumed = 0;
  double seconds = 0;
  Index rank_count = 0;
  std::vector<io::StageSeconds> ranks;

  Index groups = 0;
  Index matrices = 0;
  Index dataset_count = 0;
  std::vector<std::pair<std::string, io::Shape>> datasets;
  std::vector<Measure> measures;
  std::map<std::string, Index> reasons;  ///< how many matrices are flagged for each
  std::vector<Flagged> flagged;
  std::vector<Decay> decays;

  [[nodiscard]] Index flagged_count() const;
};

struct Summary {
  std::string file;
  std::vector<Entry> entries;  ///< of an input
  std::optional<Result> result;
};

/// Nothing unless a computing command of Shoal wrote the file.
std::optional<Result> read_result(const io::InputFile& file);

}  // namespace shoal::inspect
