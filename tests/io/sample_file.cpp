#include "io/sample_file.hpp"

#include <atomic>
#include <cstdlib>
#include <numeric>

namespace shoal::testing {
namespace {

constexpr H5Z_filter_t counting_filter = 300;  // HDF5 keeps 256 to 511 for tests
constexpr const char* making = "make a sample";

std::atomic<Index> decodings = 0;

std::size_t count_decoding(unsigned flags, std::size_t /*settings*/, const unsigned* /*values*/, std::size_t bytes,
                           std::size_t* /*capacity*/, void** /*buffer*/) {
  if ((flags & H5Z_FLAG_REVERSE) != 0) ++decodings;
  return bytes;
}

}  // namespace

SampleFile::SampleFile(const io::Shape& shape, const io::Shape& chunk) {
  std::string folder = std::filesystem::temp_directory_path() / "shoal-test-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) io::throw_file_error("create", folder);
  folder_ = folder;

  const auto lock = io::lock_hdf5();
  const io::Handle creation(H5Pcreate(H5P_DATASET_CREATE), making);
  if (!chunk.empty()) {
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, counting_filter, 1, 1, "counting", nullptr, nullptr, count_decoding};
    const std::vector<hsize_t> extents(chunk.begin(), chunk.end());
    io::check(H5Zregister(&filter), making);
    io::check(H5Pset_chunk(creation, static_cast<int>(extents.size()), extents.data()), making);
    io::check(H5Pset_filter(creation, counting_filter, H5Z_FLAG_MANDATORY, 0, nullptr), making);
  }
  std::vector<double> values(static_cast<std::size_t>(io::element_count(shape)));
  std::iota(values.begin(), values.end(), 0);
  const io::Handle file(H5Fcreate(path().c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT), making);
  const io::Handle dataset(
      H5Dcreate2(file, "A", H5T_NATIVE_DOUBLE, io::make_dataspace(shape), H5P_DEFAULT, creation, H5P_DEFAULT), making);
  io::check(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), making);
  decodings = 0;
}

SampleFile::~SampleFile() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

io::Dataset SampleFile::dataset(Order order) const {
  return io::describe(std::make_shared<io::InputFile>(path()), "/A", {order});
}

Index SampleFile::chunks_decoded() { return decodings; }

}  // namespace shoal::testing
