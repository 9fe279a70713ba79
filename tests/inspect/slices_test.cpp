#include "inspect/slices.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace shoal::inspect {
namespace {

io::Handle file_in_memory() {
  const io::Handle access(H5Pcreate(H5P_FILE_ACCESS), "test");
  io::check(H5Pset_fapl_core(access, 4096, false), "test");
  return {H5Fcreate("slices", H5F_ACC_TRUNC, H5P_DEFAULT, access), "test"};
}

TEST(Slices, CoverAnyShapeInOrderWithinTheBound) {
  const io::Handle file = file_in_memory();
  for (const io::Shape& shape : std::vector<io::Shape>{{}, {0}, {3, 0}, {17}, {2, 19}, {19, 2}, {3, 4, 5}}) {
    std::vector<double> values(io::element_count(shape));
    std::iota(values.begin(), values.end(), 1);
    const io::Handle dataset(H5Dcreate_anon(file, H5T_STD_I32BE, io::make_dataspace(shape), H5P_DEFAULT, H5P_DEFAULT),
                             "test");
    io::check(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), "test");
    for (const Index most : {1, 3, 7, 12, 45, 100}) {
      std::vector<double> read;
      const auto take = [&](Index first, std::span<const double> slice) {
        EXPECT_EQ(first, std::ssize(read));
        EXPECT_LE(std::ssize(slice), most);
        read.insert(read.end(), slice.begin(), slice.end());
      };
      for_each_slice(dataset, take, most);
      EXPECT_EQ(read, values) << io::to_string(shape) << " by " << most;
    }
  }
}

}  // namespace
}  // namespace shoal::inspect
