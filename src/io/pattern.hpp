// Shell-style patterns over the paths in an HDF5 file: *, ? and [set], none of which matches a slash.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/dataset.hpp"

namespace shoal::io {

bool has_wildcard(const std::string& text);

/// If `name` matches, what each wildcard stood for, each followed by a slash.
std::optional<std::string> match_name(const std::string& pattern, const std::string& name);

struct PathMatch {
  std::string path;
  std::string key;
};

/// Every link whose path matches, in alphabetical order.
std::vector<PathMatch> match_paths(const InputFile& file, const std::string& pattern);

}  // namespace shoal::io
