#include "io/reader.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <numeric>

#include "io/sample_file.hpp"

namespace shoal::io {
namespace {

using testing::SampleFile;

/// Reads the whole dataset, `step` matrices at a time.
void expect_counting_up(const SampleFile& file, Index step) {
  const Dataset dataset = file.dataset();
  Reader reader(dataset, file.folder());
  for (Index first = 0; first < dataset.count(); first += step) {
    const Index count = std::min(step, dataset.count() - first);
    std::vector<double> expected(static_cast<std::size_t>(count * dataset.item_elements()));
    std::iota(expected.begin(), expected.end(), first * dataset.item_elements());
    std::vector<double> got(expected.size());
    reader.read(first, count, ElementType::float64, got.data());
    ASSERT_TRUE(got == expected) << "from matrix " << first << " in steps of " << step;
  }
}

TEST(Reader, AnyRunOfMatricesCrossesBatchAxes) {
  for (const Shape& chunk : {Shape{}, Shape{2, 3, 2, 1, 3}}) {
    const SampleFile file({3, 4, 5, 2, 3}, chunk);
    for (Index step = 1; step <= 60; ++step) expect_counting_up(file, step);
  }
}

TEST(Reader, DecodesEachChunkOnceThoughItSpansManyReads) {
  const SampleFile cached({1000, 8, 8}, {300, 4, 8});
  expect_counting_up(cached, 7);
  EXPECT_EQ(SampleFile::chunks_decoded(), 4 * 2);

  const SampleFile beyond_the_cache({7000, 30, 30}, {6000, 4, 7});
  expect_counting_up(beyond_the_cache, 333);
  EXPECT_EQ(SampleFile::chunks_decoded(), 2 * 8 * 5);
}

TEST(Reader, BlocksAreOfTheLogicalMatrix) {
  using Numbers = std::vector<std::complex<float>>;
  for (const Shape& chunk : {Shape{}, Shape{1, 2, 2}}) {
    const SampleFile file({2, 4, 5}, chunk);
    Numbers got(6);
    const Dataset by_rows = file.dataset(Order::row);
    Reader(by_rows).read_block(1, {.row = 1, .col = 1, .height = 2, .width = 3}, ElementType::complex64, got.data());
    EXPECT_EQ(got, (Numbers{26, 27, 28, 31, 32, 33}));
    const Dataset by_columns = file.dataset(Order::column);
    Reader(by_columns).read_block(1, {.row = 3, .col = 0, .height = 2, .width = 3}, ElementType::complex64, got.data());
    EXPECT_EQ(got, (Numbers{23, 24, 28, 29, 33, 34}));
  }
}

TEST(Convert, EveryHalfWidensInPlace) {
  constexpr int count = 1 << 16;
  std::vector<std::complex<double>> wide(count);
  auto* bytes = reinterpret_cast<std::byte*>(wide.data());
  for (int bits = 0; bits < count; ++bits) std::memcpy(bytes + 2 * bits, &bits, 2);
  convert(bytes, ElementType::float16, count, bytes, ElementType::complex128);
  for (int bits = 0; bits < count; ++bits) {
    const int exponent = bits / 1024 % 32;
    const int fraction = bits % 1024;
    double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) size = INFINITY;
    if (exponent == 31 && fraction != 0) {
      ASSERT_TRUE(std::isnan(wide[bits].real())) << bits;
    } else {
      ASSERT_EQ(wide[bits], bits < count / 2 ? size : -size) << bits;
    }
  }
}

}  // namespace
}  // namespace shoal::io
