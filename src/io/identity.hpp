// What makes two runs the same job: the same mathematics on unchanged inputs.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/dataset.hpp"

namespace shoal::io {

class JobIdentity {
 public:
  /// `mathematics` is the command with every option that changes its result, in a fixed spelling.
  explicit JobIdentity(std::string mathematics) : mathematics_(std::move(mathematics)) {}

  /// Takes in the dataset's path, shape, type and order, and the size and time of each file behind it.
  void add_input(const Dataset& dataset);

  [[nodiscard]] const std::string& mathematics() const { return mathematics_; }

  /// A hash of the inputs' paths, shapes, types and orders.
  [[nodiscard]] std::uint64_t layout() const { return layout_; }

  /// A hash of that and of the files' names, sizes and times. Moving them to another folder does not change it.
  [[nodiscard]] std::string fingerprint() const;

  struct Source {
    Index size = 0;
    Index modified = 0;  ///< nanoseconds since 1970
    bool operator==(const Source&) const = default;
  };
  [[nodiscard]] const std::map<std::string, Source>& sources() const { return sources_; }

  /// Throws a Failure if a file has changed since it was added.
  void require_unchanged() const;

 private:
  std::string mathematics_;
  std::uint64_t layout_ = 0;
  std::uint64_t files_ = 0;
  std::map<std::string, Source> sources_;
};

}  // namespace shoal::io
