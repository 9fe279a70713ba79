#include "doctor/placement.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <numeric>

namespace shoal::doctor {
namespace {

/// Two hosts of 32 cores and four GPUs, with a rank for each GPU, after `spoil` has changed each rank.
std::vector<std::string> advice_after(const std::function<void(Placement&, int)>& spoil) {
  std::vector<Placement> ranks;
  for (int rank = 0; rank < 8; ++rank) {
    ranks.push_back({rank < 4 ? "a" : "b", 32, std::vector<int>(8), 8, 4, std::to_string(rank)});
    std::iota(ranks.back().cores.begin(), ranks.back().cores.end(), rank % 4 * 8);
    spoil(ranks.back(), rank);
  }
  return advice(ranks);
}

void expect_only(const char* words, const std::function<void(Placement&, int)>& spoil) {
  const std::vector<std::string> lines = advice_after(spoil);
  ASSERT_EQ(lines.size(), 1) << testing::PrintToString(lines);
  EXPECT_NE(lines[0].find(words), std::string::npos) << lines[0];
}

TEST(Doctor, HasNothingToSayOfAGoodBinding) {
  EXPECT_TRUE(advice_after([](Placement&, int) {}).empty());
  EXPECT_TRUE(advice_after([](Placement& p, int) { p.gpu_uuid.clear(); }).empty());
}

TEST(Doctor, NamesMistakesWithCores) {
  expect_only("On a and 1 more, each rank is bound to one or two cores", [](Placement& p, int) {
    p.cores.resize(1);
    p.threads = 1;
  });
  expect_only("more ranks than cores", [](Placement& p, int) {
    p.cores = {0, 1, 2};
    p.threads = 1;
  });
  expect_only("OMP_NUM_THREADS", [](Placement& p, int) { p.threads = 32; });
}

TEST(Doctor, NamesMistakesWithGpus) {
  expect_only("share a GPU", [](Placement& p, int) {
    p.gpus_visible = 1;
    p.gpu_uuid = p.host;
  });
  expect_only("GPUs have no rank", [](Placement& p, int) { p.gpus_visible = 8; });
  expect_only("--gpus-per-node", [](Placement& p, int) { p.gpus_visible = 1; });
  expect_only("On b, a rank has no usable GPU", [](Placement& p, int rank) {
    if (rank >= 4) p.gpu_uuid.clear();
  });
}

TEST(Doctor, WritesCoresAsRanges) { EXPECT_EQ(ranges({0, 1, 2, 5, 7, 8}), "0-2,5,7-8"); }

}  // namespace
}  // namespace shoal::doctor
