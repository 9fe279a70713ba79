#include "io/storage.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <sstream>

#include "comm/failure.hpp"

namespace shoal::io {
namespace {

namespace fs = std::filesystem;

std::string file_of(hid_t object) {
  return read_name([&](char* name, std::size_t size) { return H5Fget_name(object, name, size); });
}

hsize_t declared_bytes(hid_t dataset) {
  return H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset), "read a shape")) *
         H5Tget_size(Handle(H5Dget_type(dataset), "read a type"));
}

Shape chunk_of(hid_t creation) {
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int axes = check(H5Pget_chunk(creation, H5S_MAX_RANK, extents.data()), "read the shape of chunks");
  return {extents.begin(), extents.begin() + axes};
}

/// Returns whether there is any filter.
bool require_filters(hid_t creation) {
  const int count = check(H5Pget_nfilters(creation), "list filters");
  for (int i = 0; i < count; ++i) {
    std::array<char, 80> name{};
    std::size_t values = 0;
    const H5Z_filter_t filter = check(
        H5Pget_filter2(creation, i, nullptr, &values, nullptr, name.size(), name.data(), nullptr), "list filters");
    if (H5Zfilter_avail(filter) > 0) continue;
    throw Refusal(fmt::format(
        "it is compressed with HDF5 filter {} ({}), whose plugin is missing; set HDF5_PLUGIN_PATH to the plugin's "
        "folder, or save it with gzip",
        filter, name.front() == '\0' ? "unnamed" : name.data()));
  }
  return count > 0;
}

/// The first of HDF5's search path for a virtual dataset's source that exists.
std::optional<fs::path> locate_source(fs::path name, const fs::path& owner) {
  if (name == ".") return owner;
  std::error_code ignored;
  if (name.is_absolute()) {
    if (fs::exists(name, ignored)) return name;
    name = name.filename();
  }
  const fs::path origin = fs::absolute(owner).parent_path();
  std::vector<fs::path> folders;
  const char* prefixes = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream list(prefixes == nullptr ? "" : prefixes);
  for (std::string prefix; std::getline(list, prefix, ':');) {
    constexpr std::string_view variable = "${ORIGIN}";
    folders.emplace_back(prefix.starts_with(variable) ? origin.string() + prefix.substr(variable.size()) : prefix);
  }
  folders.insert(folders.end(), {origin, ".", fs::canonical(owner).parent_path()});
  for (const fs::path& folder : folders) {
    if (fs::exists(folder / name, ignored)) return folder / name;
  }
  return std::nullopt;
}

/// In a virtual dataset's source names, %b counts blocks and %% is a percent sign.
std::string with_block(const std::string& name, Index block) {
  std::string result;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool escaped = name[i] == '%' && i + 1 < name.size();
    result += escaped && name[++i] == 'b' ? std::to_string(block) : std::string(1, name[i]);
  }
  return result;
}

class SourceWalk {
 public:
  explicit SourceWalk(std::vector<std::string>& files) : files_(files), seen_(files.begin(), files.end()) {}

  /// Returns the kind of storage in words.
  std::string add(hid_t dataset, hid_t creation) {
    add_file(file_of(dataset));
    const bool filtered = require_filters(creation);
    const H5D_layout_t layout = H5Pget_layout(creation);
    if (layout == H5D_CHUNKED) {
      if (chunk_.empty()) chunk_ = chunk_of(creation);
      return filtered ? "compressed" : "chunked";
    }
    if (layout == H5D_COMPACT) return "compact";
    if (layout == H5D_VIRTUAL) {
      add_mappings(dataset, creation);
      return "virtual";
    }
    return add_external_files(dataset, creation) ? "external" : "contiguous";
  }

  /// Of the first chunked dataset on the way.
  [[nodiscard]] const Shape& chunk() const { return chunk_; }

 private:
  void add_file(const std::string& path) {
    if (seen_.insert(path).second) files_.push_back(path);
  }

  bool add_external_files(hid_t dataset, hid_t creation) {
    const int count = check(H5Pget_external_count(creation), "list external files");
    if (count == 0) return false;
    const Handle access(H5Dget_access_plist(dataset), "read a dataset's settings");
    const fs::path prefix =
        read_name([&](char* name, std::size_t size) { return H5Pget_efile_prefix(access, name, size); });
    hsize_t left = declared_bytes(dataset);
    for (int i = 0; i < count && left > 0; ++i) {
      std::array<char, PATH_MAX> name{};
      off_t offset = 0;
      hsize_t size = 0;
      check(H5Pget_external(creation, i, name.size() - 1, name.data(), &offset, &size), "list external files");
      const fs::path path = prefix / name.data();
      std::error_code error;
      const std::uintmax_t length = fs::file_size(path, error);
      if (error || length < offset + std::min(size, left)) {
        throw Refusal(fmt::format("its external file {} is {} (HDF5_EXTFILE_PREFIX says where to look)", path.string(),
                                  error ? "missing" : "truncated"));
      }
      left -= std::min(size, left);
      add_file(path);
    }
    return true;
  }

  void add_mappings(hid_t dataset, hid_t creation) {
    std::size_t count = 0;
    check(H5Pget_virtual_count(creation, &count), "list virtual sources");
    const std::string owner = file_of(dataset);
    for (std::size_t i = 0; i < count; ++i) {
      const std::string file =
          read_name([&](char* name, std::size_t size) { return H5Pget_virtual_filename(creation, i, name, size); });
      const std::string path =
          read_name([&](char* name, std::size_t size) { return H5Pget_virtual_dsetname(creation, i, name, size); });
      const bool series = with_block(file + path, 0) != with_block(file + path, 1);
      Index found = 0;
      while ((series || found == 0) && add_mapping(owner, with_block(file, found), with_block(path, found))) ++found;
      if (found == 0 && !series) throw Refusal(fmt::format("its virtual source {}:{} is missing", file, path));
    }
  }

  /// Returns whether the source exists.
  bool add_mapping(const std::string& owner, const std::string& name, const std::string& path) {
    const std::optional<fs::path> located = locate_source(name, owner);
    if (!located) return false;
    if (!seen_.insert(fs::canonical(*located).string() + '\0' + path).second) return true;
    const InputFile file(*located);
    const hid_t id = H5Dopen2(file.id(), path.c_str(), H5P_DEFAULT);
    if (id < 0) return false;
    const Handle source(id, "open a virtual source");
    add_file(*located);
    add(source, Handle(H5Dget_create_plist(source), "read a dataset's settings"));
    return true;
  }

  std::vector<std::string>& files_;
  Shape chunk_;
  std::set<std::string> seen_;  // files, and datasets in them
};

/// HDF5 keeps all sources of a virtual dataset open, and takes one that it cannot open for absent.
void allow_open_files(std::size_t count) {
  constexpr std::size_t other_files = 256;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur < count + other_files) {
    throw Refusal(fmt::format("its {} source files are more than may be open at once; raise ulimit -n", count));
  }
}

std::optional<Index> contiguous_offset(hid_t handle, const std::string& file) {
  H5D_space_status_t status = H5D_SPACE_STATUS_ERROR;
  check(H5Dget_space_status(handle, &status), "find a dataset's data");
  // After a user block, H5Dget_offset gives an address even for a dataset that was never written.
  if (status == H5D_SPACE_STATUS_NOT_ALLOCATED) return std::nullopt;
  const haddr_t offset = H5Dget_offset(handle);
  const hsize_t bytes = declared_bytes(handle);
  if (offset == HADDR_UNDEF) return std::nullopt;
  if (offset + bytes > fs::file_size(file) || H5Dget_storage_size(handle) < bytes) {
    throw Refusal("the file is truncated or damaged: it holds less data than the dataset's shape declares");
  }
  return static_cast<Index>(offset);
}

}  // namespace

void examine_storage(hid_t handle, Dataset& dataset) {
  const Handle creation(H5Dget_create_plist(handle), "read a dataset's settings");
  dataset.sources = {dataset.file->path()};
  SourceWalk walk(dataset.sources);
  dataset.storage = walk.add(handle, creation);
  if (dataset.storage == "virtual") allow_open_files(dataset.sources.size());
  if (dataset.storage == "contiguous") dataset.raw_offset = contiguous_offset(handle, dataset.sources.back());
  // A virtual dataset's sources are mostly alike and stacked along its first axes, so their chunks guide its reads.
  if (walk.chunk().empty() || walk.chunk().size() > dataset.shape.size()) return;
  dataset.chunk.assign(dataset.shape.size() - walk.chunk().size(), 1);
  dataset.chunk.insert(dataset.chunk.end(), walk.chunk().begin(), walk.chunk().end());
}

}  // namespace shoal::io
