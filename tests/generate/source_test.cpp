#include "generate/source.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace shoal::generate {
namespace {

double half_value(int bits) {
  return bits < 1024 ? std::ldexp(bits, -24) : std::ldexp(1024 + bits % 1024, bits / 1024 - 25);
}

TEST(Generate, RoundsToTheNearestHalfWithTiesToEven) {
  for (int bits = 0; bits < 0x7bff; ++bits) {
    const double tie = (half_value(bits) + half_value(bits + 1)) / 2;
    ASSERT_EQ(half_bits(-half_value(bits)), 0x8000 | bits);
    ASSERT_EQ(half_bits(std::nextafter(tie, 0.0)), bits);
    ASSERT_EQ(half_bits(tie), bits + bits % 2);
    ASSERT_EQ(half_bits(std::nextafter(tie, 1e9)), bits + 1);
  }
}

TEST(Generate, AnySplitOfABatchGivesTheSameBits) {
  constexpr Index n = 23;
  constexpr Index total = 3 * n * n;
  const RandomStream lengths(5);
  for (std::size_t kind = 0; kind < kind_names.size(); ++kind) {
    for (const auto type : {io::ElementType::float16, io::ElementType::complex128}) {
      const Source source = make_source({static_cast<Kind>(kind), n, n, type, RandomStream(1), 100});
      const Index size = io::size_of(type);
      std::vector<std::byte> whole(total * size);
      std::vector<std::byte> pieces(total * size);
      source(0, total, whole.data());
      for (Index first = 0, length = 0; first < total; first += length) {
        length = std::min(total - first, static_cast<Index>(1 + lengths.bits(first) % 60));
        source(first, length, &pieces[first * size]);
      }
      EXPECT_TRUE(whole == pieces) << kind_names.at(kind);
    }
  }
}

}  // namespace
}  // namespace shoal::generate
