#include "job/batch/dispatcher.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace shoal::batch {
namespace {

constexpr Index gibibyte = Index{1} << 30;

Plan square_plan(Index count, Index n, const io::Shape& chunk = {}) {
  Task task{.batch = {count}, .n = n};
  task.inputs.push_back({"A", {.shape = {count, n, n}, .chunk = chunk}});
  task.results = {{"X", io::ElementType::float64, {n, n}}, {"info", io::ElementType::int32}};
  Plan plan({task});
  plan.locate({4096, 1000});
  return plan;
}

Sizing sizing_on(const Plan& plan, Device device, int ranks, std::optional<Index> memory = {}) {
  return choose_sizing(plan, {device, ranks, 4, 64 * gibibyte, 64 * gibibyte, memory});
}

TEST(Sizing, BuffersStayWithinTheCapForAnyBatch) {
  for (const Device device : {Device::cpu, Device::gpu}) {
    for (const Index count : {1, 1000, 1'000'000'000}) {
      for (const Index n : {1, 64, 700}) {
        const Plan plan = square_plan(count, n);
        const Sizing sizing = sizing_on(plan, device, 1, 20 << 20);
        EXPECT_LE(sizing.lanes * sizing.chunk_bytes, 20 << 20);
        EXPECT_LE(plan.cut({count / 3, count - count / 3}, sizing.chunk_bytes).bytes, sizing.chunk_bytes);
      }
    }
  }
}

TEST(Dispatcher, TheCheckpointNeverPassesAGap) {
  const Plan plan = square_plan(100, 2);
  Dispatcher dispatcher(plan, {}, 2, {10, 1});
  dispatcher.answer(RankReport::decode(RankReport{.synced = {{{30, 5}, 100}, {{40, 9}, 1000}}}.encode()));
  EXPECT_EQ(dispatcher.checkpoint().done, 10);
  dispatcher.answer({.synced = {{{10, 20}, 10}}});
  EXPECT_EQ(dispatcher.checkpoint().done, 35);
  EXPECT_EQ(dispatcher.checkpoint().checksum, 111);
}

TEST(Dispatcher, ClaimsSplitNoCompressedChunk) {
  const Plan plan = square_plan(100'000, 32, {3125, 2, 4});
  Dispatcher dispatcher(plan, sizing_on(plan, Device::cpu, 3, 4 << 20), 3, {100, 0});
  for (Grant grant; !grant.exhausted;) {
    grant = dispatcher.answer({.wants_work = true});
    ASSERT_EQ(grant.matrices.end() % 3125, 0);
  }
}

TEST(Dispatcher, ClaimsGrowWithTheRanksSoThatMessagesDoNot) {
  const Plan plan = square_plan(1'000'000'000, 64);
  const auto matrices_per_claim = [&](int ranks) {
    return Dispatcher(plan, sizing_on(plan, Device::gpu, ranks), ranks, {}).answer({.wants_work = true}).matrices.count;
  };
  EXPECT_GE(matrices_per_claim(1024), 16 * matrices_per_claim(8));
}

/// Ranks work through their claims at these costs per matrix, each holding as many as it has lanes and one more.
double simulated_time(const Plan& plan, const std::vector<double>& costs) {
  const int ranks = static_cast<int>(costs.size());
  const Sizing sizing = sizing_on(plan, Device::cpu, ranks);
  Dispatcher dispatcher(plan, sizing, ranks, {});
  std::vector<double> busy_until(costs.size());
  std::multimap<double, int> requests;
  for (int i = 0; i < ranks * (sizing.lanes + 1); ++i) requests.emplace(0, i % ranks);
  while (!requests.empty()) {
    const int rank = requests.extract(requests.begin()).mapped();
    const Index count = dispatcher.answer({.wants_work = true}).matrices.count;
    busy_until[rank] += static_cast<double>(count) * costs[rank];
    if (count > 0) requests.emplace(busy_until[rank], rank);
  }
  return std::ranges::max(busy_until);
}

TEST(Dispatcher, ASlowRankCostsLittleMoreThanItsLostShare) {
  for (const Index count : {2000, 200'000}) {
    const Plan plan = square_plan(count, 64);
    EXPECT_LT(simulated_time(plan, {4, 1}), 1.05 * static_cast<double>(count) / 1.25);
    EXPECT_LT(simulated_time(plan, {1, 1, 4, 1}), 1.1 * static_cast<double>(count) / 3.25);
  }
}

}  // namespace
}  // namespace shoal::batch
