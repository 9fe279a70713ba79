#include "io/result_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>

#include "comm/failure.hpp"
#include "io/result_writer.hpp"

namespace shoal::io {
namespace {

constexpr Index format_version = 1;
constexpr int most_timed_ranks = 1024;       // an attribute holds less than 64 KiB
constexpr std::size_t longest_text = 32000;  // for the same reason
constexpr const char* writing = "write the result";

Handle file_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS), writing);
  // Later formats mark a file that is open for writing, and such a file is unreadable after a kill.
  check(H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST), writing);
  check(H5Pset_alignment(access, least_direct_bytes, page_bytes), writing);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
  check(H5Pset_file_locking(access, false, true), writing);  // OutputLock does that job
#endif
  return access;
}

/// Large blocks keep small datasets adjacent, so that their writes merge. A small cache of metadata stays in the
/// processor's own, which makes creating them a third faster.
Handle access_to_create(std::size_t datasets) {
  Handle access = file_access();
  const hsize_t block = std::clamp<hsize_t>(256 * datasets, 2048, hsize_t{1} << 20U);
  check(H5Pset_meta_block_size(access, block), writing);
  check(H5Pset_small_data_block_size(access, block), writing);
  H5AC_cache_config_t cache{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  check(H5Pget_mdc_config(access, &cache), writing);
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = std::size_t{128} << 10U;
  cache.decr_mode = H5C_decr__off;
  check(H5Pset_mdc_config(access, &cache), writing);
  return access;
}

Handle open(const std::filesystem::path& file, unsigned flags, hid_t access) {
  return {H5Fopen(file.c_str(), flags, access), "open it"};
}

/// Creates the attribute, or overwrites its value in place.
void put(hid_t object, const char* name, hid_t type, hid_t space, const void* value, bool create) {
  const Handle attribute(
      create ? H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT) : H5Aopen(object, name, H5P_DEFAULT),
      writing);
  check(H5Awrite(attribute, type, value), writing);
}

Handle text_type(std::string_view text) {
  Handle type(H5Tcopy(H5T_C_S1), writing);
  check(H5Tset_size(type, std::clamp<std::size_t>(text.size(), 1, longest_text)), writing);
  check(H5Tset_strpad(type, H5T_STR_NULLPAD), writing);
  check(H5Tset_cset(type, H5T_CSET_UTF8), writing);
  return type;
}

class RootAttributes {
 public:
  RootAttributes(hid_t file, bool create) : root_(H5Gopen2(file, "/", H5P_DEFAULT), writing), create_(create) {}

  void text(const char* name, const std::string& value) const {
    put(root_, name, text_type(value), make_dataspace({}), value.c_str(), create_);
  }

  template <class T>
  void numbers(const char* name, const Shape& shape, const T* values) const {
    put(root_, name, hdf5_type(element_type_of<T>()), make_dataspace(shape), values, create_);
  }

  template <class T>
  void number(const char* name, T value) const {
    numbers(name, {}, &value);
  }

  void checkpoint(const Checkpoint& checkpoint) const {
    const auto checksum = std::bit_cast<Index>(checkpoint.checksum);
    numbers("checkpoint", {3}, std::array{checkpoint.done, checksum, ~(checkpoint.done ^ checksum)}.data());
  }

  /// A job resumed on more ranks than it began with has too few rows, so each holds the slowest of several ranks.
  void totals(const Totals& totals, Index rows) const {
    text("device", totals.device == Device::gpu ? "gpu" : "cpu");
    number("ranks", std::ssize(totals.ranks));
    number("flagged", totals.flagged);
    number("resumed", totals.resumed);
    number("seconds", totals.seconds);
    constexpr std::size_t stages = stage_names.size();
    std::vector<double> table(rows * stages, std::numeric_limits<double>::quiet_NaN());
    for (std::size_t stage = 0; stage < stages; ++stage) {
      double longest = 0;
      for (std::size_t rank = 0; rank < totals.ranks.size(); ++rank) {
        double& cell = table[rank % rows * stages + stage];
        cell = std::fmax(cell, totals.ranks[rank].seconds.at(stage));
        longest = std::max(longest, cell);
      }
      number(fmt::format("{}_seconds", stage_names.at(stage)).c_str(), longest);
    }
    numbers("rank_seconds", {rows, stages}, table.data());
  }

 private:
  Handle root_;
  bool create_;
};

/// Keeps the handles that datasets have in common: a job may create a hundred thousand.
class DatasetMaker {
 public:
  explicit DatasetMaker(hid_t file) : file_(file) {
    check(H5Pset_alloc_time(creation_, H5D_ALLOC_TIME_EARLY), writing);
    check(H5Pset_fill_time(creation_, H5D_FILL_TIME_NEVER), writing);
    check(H5Pset_obj_track_times(creation_, false), writing);
    check(H5Pset_create_intermediate_group(linking_, 1), writing);
    // A group that tracks the order of its links keeps a few of them in its header, with no tree or heap to build.
    check(H5Pset_link_creation_order(grouping_, H5P_CRT_ORDER_TRACKED), writing);
    constexpr unsigned usual_links = 6;
    constexpr unsigned usual_name_length = 8;
    check(H5Pset_est_link_info(grouping_, usual_links, usual_name_length), writing);
    check(H5Pset_obj_track_times(grouping_, false), writing);
  }

  Index create(const ResultDataset& dataset) {
    const std::size_t slash = dataset.path.rfind('/') + 1;
    Handle& type = types_[dataset.type];
    if (!type.valid()) type = hdf5_type(dataset.type);
    Handle& space = spaces_[dataset.shape];
    if (!space.valid()) space = make_dataspace(dataset.shape);
    const Handle handle(H5Dcreate2(group(dataset.path.substr(0, slash)), dataset.path.c_str() + slash, type, space,
                                   H5P_DEFAULT, creation_, H5P_DEFAULT),
                        writing);
    if (dataset.order == Order::row) put(handle, "order", row_type_, scalar_, "row", true);
    if (dataset.order == Order::column) put(handle, "order", column_type_, scalar_, "column", true);
    if (dataset.threshold) put(handle, "threshold", H5T_NATIVE_DOUBLE, scalar_, &*dataset.threshold, true);
    if (dataset.index_base) put(handle, "index_base", H5T_NATIVE_INT, scalar_, &*dataset.index_base, true);
    return offset_of(handle, dataset);
  }

  static Index offset_of(hid_t handle, const ResultDataset& dataset) {
    if (dataset.bytes() == 0) return 0;
    const haddr_t offset = H5Dget_offset(handle);
    if (offset == HADDR_UNDEF) throw Failure(fmt::format("the dataset {} has no place in the file", dataset.path));
    return static_cast<Index>(offset);
  }

 private:
  hid_t group(const std::string& path) {
    if (path.size() <= 1) return file_;
    if (path != group_path_) {
      hid_t id = H5Gcreate2(file_, path.c_str(), linking_, grouping_, H5P_DEFAULT);
      if (id < 0) id = H5Gopen2(file_, path.c_str(), H5P_DEFAULT);
      group_ = Handle(id, writing);
      group_path_ = path;
    }
    return group_;
  }

  hid_t file_;
  Handle creation_{H5Pcreate(H5P_DATASET_CREATE), writing};
  Handle linking_{H5Pcreate(H5P_LINK_CREATE), writing};
  Handle grouping_{H5Pcreate(H5P_GROUP_CREATE), writing};
  Handle scalar_ = make_dataspace({});
  Handle row_type_ = text_type("row");
  Handle column_type_ = text_type("column");
  std::map<ElementType, Handle> types_;
  std::map<Shape, Handle> spaces_;
  std::string group_path_;
  Handle group_;
};

/// Runs `change` on the open file, and closes it with its status checked.
void modify(const std::filesystem::path& path, std::size_t new_datasets, const std::function<void(hid_t)>& change) {
  const auto lock = lock_hdf5();
  Handle file = open(path, H5F_ACC_RDWR, access_to_create(new_datasets));
  change(file);
  file.close(writing);
}

}  // namespace

Index ResultDataset::bytes() const { return element_count(std::array{element_count(shape), size_of(type)}); }

void create_result(const std::filesystem::path& file, const JobIdentity& identity, const std::string& command,
                   int ranks) {
  const auto lock = lock_hdf5();
  Handle handle(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, file_access()), writing);
  {
    std::string inputs;
    for (const auto& [path, source] : identity.sources()) {
      inputs += fmt::format("{} {} {}\n", source.size, source.modified, path);
    }
    const RootAttributes root(handle, true);
    root.number("format_version", format_version);
    root.text("shoal_version", SHOAL_VERSION);
    root.text("command", command);
    root.text("mathematics", identity.mathematics());
    root.text("fingerprint", identity.fingerprint());
    root.text("inputs", inputs);
    root.checkpoint({});
    root.totals({.flagged = -1}, std::min(ranks, most_timed_ranks));
  }
  // Rank 0 rewrites these attributes while others write data, so on NFS the two must not share a page.
  check(H5Fincrement_filesize(handle, page_bytes), writing);
  handle.close(writing);
}

std::vector<Index> add_datasets(const std::filesystem::path& file, const std::vector<ResultDataset>& datasets) {
  std::vector<Index> offsets;
  modify(file, datasets.size(), [&](hid_t handle) {
    DatasetMaker maker(handle);
    for (const ResultDataset& dataset : datasets) offsets.push_back(maker.create(dataset));
  });
  return offsets;
}

std::vector<Index> find_datasets(const std::filesystem::path& file, const std::vector<ResultDataset>& datasets) {
  const auto lock = lock_hdf5();
  const Handle handle = open(file, H5F_ACC_RDONLY, file_access());
  const auto size = static_cast<Index>(std::filesystem::file_size(file));
  std::vector<Index> offsets;
  for (const ResultDataset& dataset : datasets) {
    const Handle found(H5Dopen2(handle, dataset.path.c_str(), H5P_DEFAULT), "open one of its datasets");
    offsets.push_back(DatasetMaker::offset_of(found, dataset));
    if (shape_of(Handle(H5Dget_space(found), "read a shape")) != dataset.shape ||
        H5Tequal(Handle(H5Dget_type(found), "read a type"), hdf5_type(dataset.type)) <= 0 ||
        offsets.back() > size - dataset.bytes()) {
      throw Failure(fmt::format("its dataset {} has the wrong shape, type or place", dataset.path));
    }
  }
  return offsets;
}

ResultHeader read_header(const std::filesystem::path& file) {
  const auto lock = lock_hdf5();
  const Handle handle = open(file, H5F_ACC_RDONLY, file_access());
  const auto mathematics = text_attribute(handle, "mathematics");
  const auto fingerprint = text_attribute(handle, "fingerprint");
  const auto flagged = number_attribute<Index>(handle, "flagged");
  if (number_attribute<Index>(handle, "format_version") != std::vector{format_version} || !mathematics ||
      !fingerprint || flagged.size() != 1) {
    throw Failure("it is not a result of this version of Shoal");
  }
  ResultHeader header{*mathematics, *fingerprint, flagged[0]};
  const auto mark = number_attribute<Index>(handle, "checkpoint");
  if (mark.size() == 3 && mark[0] >= 0 && mark[2] == ~(mark[0] ^ mark[1])) {
    header.checkpoint = {mark[0], std::bit_cast<std::uint64_t>(mark[1])};
  }
  return header;
}

void write_checkpoint(const std::filesystem::path& file, const Checkpoint& checkpoint) {
  modify(file, 0, [&](hid_t handle) { RootAttributes(handle, false).checkpoint(checkpoint); });
}

void write_totals(const std::filesystem::path& file, const Totals& totals) {
  modify(file, 0, [&](hid_t handle) {
    const Index rows = std::ssize(number_attribute(handle, "rank_seconds")) / std::ssize(stage_names);
    if (rows == 0) throw Failure("the partial file's attribute rank_seconds is damaged");
    RootAttributes(handle, false).totals(totals, rows);
  });
}

}  // namespace shoal::io
