#include "api/footprint.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "core/random.hpp"

namespace shoal {
namespace {

Footprint random_footprint(RandomStream stream) {
  Index draws = 0;
  const auto from = [&](Index least, Index choices) {
    return least + static_cast<Index>(stream.bits(draws++) % choices);
  };
  return {from(0, 12), from(1, 3), from(1, 3), 3 * from(1, 3), from(1, 3), from(1, 30)};
}

std::multiset<Index> bytes_of(const Footprint& view) {
  std::multiset<Index> bytes;
  for (Index k = 0; k < view.count * view.lines * view.length; ++k) {
    const Index line = k / view.length;
    bytes.insert(view.start + line / view.lines * view.stride + line % view.lines * view.ld + k % view.length);
  }
  return bytes;
}

TEST(Footprint, ApartIsNeverSaidOfViewsThatShareAByte) {
  Index interleaved = 0;
  for (Index trial = 0; trial < 20'000; ++trial) {
    const Footprint a = random_footprint(RandomStream(1).fork(trial));
    Footprint b = random_footprint(RandomStream(2).fork(trial));
    if (trial % 2 == 0) b.stride = a.stride;
    const std::multiset<Index> first = bytes_of(a);
    ASSERT_TRUE(!matrices_apart(a) || std::ranges::adjacent_find(first) == first.end()) << trial;
    if (!views_apart(a, b)) continue;
    ASSERT_TRUE(std::ranges::none_of(bytes_of(b), [&](Index byte) { return first.contains(byte); })) << trial;
    interleaved += a.start < b.start && b.start < a.start + a.span() ? 1 : 0;
  }
  EXPECT_GT(interleaved, 100);
}

}  // namespace
}  // namespace shoal
