#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <set>
#include <string_view>

#include "comm/failure.hpp"
#include "io/dataset.hpp"
#include "io/file.hpp"

namespace shoal::io {
namespace {

struct OtherFormat {
  std::string_view magic;
  std::string_view advice;
};

constexpr std::array<OtherFormat, 7> other_formats{{
    {"MATLAB 5.0", "it is an old MATLAB .mat file, not HDF5; save it with save(..., '-v7.3')"},
    {"Octave-1-", "it is an Octave binary file, not HDF5"},
    {"\x93NUMPY", "it is a NumPy .npy file, not HDF5; convert it with h5py.File(name, 'w')['A'] = numpy.load(...)"},
    {"PK\x03\x04", "it is a zip archive, such as NumPy's .npz, not HDF5; write its arrays with h5py"},
    {"CDF", "it is a classic netCDF file, not HDF5; convert it with nccopy -k nc4"},
    {"%%MatrixMarket", "it is a Matrix Market file, not HDF5; write it as a dense array with SciPy and h5py"},
    {"\x1f\x8b", "it is compressed with gzip; unpack it first"},
}};

File open_regular(const std::string& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) {
    const bool lacks_slash = path.find(':') != std::string::npos;
    throw Refusal(fmt::format("cannot open {}: {}{}", path, error.message(),
                              lacks_slash ? " (a dataset is named as FILE:/dataset)" : ""));
  }
  if (!is_regular_file(status)) {
    throw Refusal(
        fmt::format("cannot open {}: it is {}", path, is_directory(status) ? "a folder" : "not a regular file"));
  }
  File file = File::try_open(path, O_RDONLY);
  if (!file.is_open()) throw Refusal(fmt::format("cannot open {}: {}", path, std::generic_category().message(errno)));
  return file;
}

std::string first_bytes(const File& file) {
  std::string bytes(static_cast<std::size_t>(std::min<Index>(64, file.size())), '\0');
  file.read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string why_unreadable(const std::string& start) {
  const std::string cause = hdf5_error();
  if (start.empty()) return "the file is empty";
  for (const OtherFormat& format : other_formats) {
    if (start.starts_with(format.magic)) return std::string(format.advice);
  }
  const auto mentions = [&](const char* word) { return cause.find(word) != std::string::npos; };
  if (mentions("signature not found")) return "it is not an HDF5 file";
  if (mentions("lock")) return "another program has it open for writing, or it cannot be locked (" + cause + ")";
  if (mentions("already open for write")) return "its writer is still running or never closed it (" + cause + ")";
  return "the HDF5 file is truncated or damaged (" + cause + ")";
}

/// MATLAB and JLD2 keep their own bookkeeping in these groups.
bool is_internal(const std::string& path) { return path == "/#refs#" || path == "/#subsystem#" || path == "/_types"; }

/// Tells a group from every other, even when links form a cycle.
std::string group_address(hid_t group) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info;
  check(H5Oget_info3(group, &info, H5O_INFO_BASIC), "identify a group");
  return std::to_string(info.fileno).append(reinterpret_cast<const char*>(&info.token), sizeof info.token);
#else
  H5O_info_t info;
  check(H5Oget_info2(group, &info, H5O_INFO_BASIC), "identify a group");
  return fmt::format("{} {}", info.fileno, info.addr);
#endif
}

struct Listing {
  std::vector<std::string> paths;
  std::set<std::string> visited;
  std::vector<Handle> groups;  // kept open, since a file that is opened again gets another number

  void add_members(hid_t group, const std::string& prefix) {
    if (!visited.insert(group_address(group)).second) return;
    for (const std::string& name : member_names(group)) {
      const std::string path = prefix + "/" + name;
      if (is_internal(path)) continue;
      const hid_t id = H5Oopen(group, name.c_str(), H5P_DEFAULT);
      Handle member = id < 0 ? Handle() : Handle(id, "open an object");
      if (!member.valid() || H5Iget_type(member) == H5I_DATASET || H5Aexists(member, "MATLAB_class") > 0) {
        paths.push_back(path);
      }
      if (member.valid() && H5Iget_type(member) == H5I_GROUP && H5Aexists(member, "MATLAB_sparse") <= 0) {
        add_members(member, path);
        groups.push_back(std::move(member));
      }
    }
  }
};

}  // namespace

InputFile::InputFile(std::string path) : path_(std::move(path)), bytes_(std::make_shared<File>(open_regular(path_))) {
  const std::string start = first_bytes(*bytes_);
  is_jld2_ = start.starts_with("HDF5-based Julia Data Format") || start.starts_with("Julia data file (HDF5)");
  const auto lock = lock_hdf5();
  const hid_t id = H5Fopen(path_.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  if (id < 0) throw Refusal(fmt::format("cannot read {}: {}", path_, why_unreadable(start)));
  handle_ = Handle(id, "open a file");
}

std::vector<std::string> InputFile::list() const {
  const auto lock = lock_hdf5();
  Listing listing;
  blame_input(path_,
              [&] { listing.add_members(Handle(H5Gopen2(handle_, "/", H5P_DEFAULT), "open the root group"), ""); });
  return listing.paths;
}

void blame_input(const std::string& name, const std::function<void()>& look) {
  try {
    look();
  } catch (const NoArray& refusal) {
    throw NoArray(name + ": " + refusal.what());
  } catch (const Failure& failure) {
    throw Refusal(name + ": " + failure.what());
  }
}

}  // namespace shoal::io
