#include "shoal/context.hpp"

#include "support/backends.hpp"

namespace shoal::test {
namespace {

SHOAL_TEST(ContextQuick, RefusesImpossibleSizes) {
  EXPECT_EQ(status_of([&] { return context.allocate<double>(-1); }), Status::negative_size);
  EXPECT_EQ(status_of([&] { return context.allocate<double>(Index{1} << 61); }), Status::too_large);
  EXPECT_EQ(status_of([&] { context.copy<double>(nullptr, 1, nullptr); }), Status::null_pointer);
  EXPECT_EQ(status_of([&] { context.set_workspace_limit(-1); }), Status::negative_size);
}

TEST(Context, RefusesWhatItCannotRunOn) {
  EXPECT_EQ(status_of([] { Context::cpu(-1); }), Status::invalid_value);
  EXPECT_EQ(status_of([] { Context::gpu(Context::gpu_count()); }), Status::no_gpu);
}

TEST(Context, ThrowsOnceMovedFrom) {
  std::vector<Context> contexts;
  contexts.push_back(Context::cpu());
  const Context moved = std::move(contexts[0]);
  EXPECT_EQ(moved.device(), Device::cpu);
  EXPECT_EQ(status_of([&] { contexts[0].synchronize(); }), Status::null_context);
}

}  // namespace
}  // namespace shoal::test
