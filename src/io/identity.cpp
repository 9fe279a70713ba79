#include "io/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include "comm/failure.hpp"

namespace shoal::io {
namespace {

/// FNV-1a, which unlike std::hash is the same in every build.
std::uint64_t extend(std::uint64_t hash, std::string_view text) {
  hash ^= 0xcbf29ce484222325U;
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3U;
  return hash;
}

JobIdentity::Source examine(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) throw_file_error("examine", path);
  return {status.st_size, status.st_mtim.tv_sec * Index{1'000'000'000} + status.st_mtim.tv_nsec};
}

}  // namespace

void JobIdentity::add_input(const Dataset& dataset) {
  layout_ = extend(
      layout_, fmt::format("{} {} {} {} {} {};", dataset.path, fmt::join(dataset.shape, ","), dataset.item_axes,
                           name_of(dataset.type), dataset.stored_type, dataset.order == Order::row ? "row" : "column"));
  for (const std::string& path : dataset.sources) {
    const auto [entry, is_new] = sources_.try_emplace(path);
    if (is_new) entry->second = examine(path);
    // Files that an archive gave one size and time differ at least in name.
    const std::string name = std::filesystem::path(path).filename();
    files_ = extend(files_, fmt::format("{} {} {};", name, entry->second.size, entry->second.modified));
  }
}

std::string JobIdentity::fingerprint() const { return fmt::format("{:016x}{:016x}", layout_, files_); }

void JobIdentity::require_unchanged() const {
  for (const auto& [path, source] : sources_) {
    if (examine(path) != source) throw Failure(fmt::format("the input {} changed while the job was reading it", path));
  }
}

}  // namespace shoal::io
