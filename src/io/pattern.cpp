#include "io/pattern.hpp"

#include <fnmatch.h>

#include <filesystem>

namespace shoal::io {
namespace {

bool matches(const std::string& pattern, const char* name) { return fnmatch(pattern.c_str(), name, FNM_NOESCAPE) == 0; }

/// The length of the wildcard or the plain character at `at`.
std::size_t token_length(const std::string& pattern, std::size_t at) {
  if (pattern[at] != '[') return 1;
  const bool negated = pattern[at + 1] == '!' || pattern[at + 1] == '^';
  const std::size_t close = pattern.find(']', at + (negated ? 3 : 2));
  return close == std::string::npos ? 1 : close + 1 - at;
}

}  // namespace

bool has_wildcard(const std::string& text) { return text.find_first_of("*?[") != std::string::npos; }

std::optional<std::string> match_name(const std::string& pattern, const std::string& name) {
  if (!matches(pattern, name.c_str())) return std::nullopt;
  std::string key;
  std::size_t start = 0;
  for (std::size_t at = 0; at < pattern.size();) {
    const std::size_t length = token_length(pattern, at);
    const bool is_star = pattern[at] == '*';
    const bool is_wild = is_star || pattern[at] == '?' || length > 1;
    at += length;
    std::size_t end = is_star ? name.size() : start + 1;
    while (is_star && end > start && !matches(pattern.substr(at), name.c_str() + end)) --end;
    if (is_wild) key.append(name, start, end - start).append("/");
    start = end;
  }
  return key;
}

std::vector<PathMatch> match_paths(const InputFile& file, const std::string& pattern) {
  const auto lock = lock_hdf5();
  std::vector<PathMatch> found(1);
  for (const std::string part : std::filesystem::path(pattern).lexically_normal().relative_path()) {
    std::vector<PathMatch> deeper;
    for (const PathMatch& parent : found) {
      const std::string prefix = parent.path + "/";
      if (has_link(file.id(), prefix + part)) {
        deeper.push_back({prefix + part, parent.key});
        continue;
      }
      const hid_t group = has_wildcard(part) ? H5Gopen2(file.id(), prefix.c_str(), H5P_DEFAULT) : H5I_INVALID_HID;
      if (group < 0) continue;
      for (const std::string& name : member_names(Handle(group, "open a group"))) {
        if (const auto key = match_name(part, name)) deeper.push_back({prefix + name, parent.key + *key});
      }
    }
    found = std::move(deeper);
  }
  return found;
}

}  // namespace shoal::io
