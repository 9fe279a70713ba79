#include <cblas.h>

#include <atomic>
#include <thread>

#include "api/calls.hpp"
#include "cpu/engine.hpp"

namespace shoal::test {
namespace {

/// The number of OpenBLAS threads that the work of a batch sees.
int blas_threads(Index count, Index cost) {
  std::atomic<int> seen = 0;
  cpu::Engine(2).parallel_blas(count, cost, [&](Index, Index) { seen = openblas_get_num_threads(); });
  return seen;
}

TEST(CpuThreads, GoToTheBatchOrToOneLargeMatrix) {
  EXPECT_EQ(blas_threads(1, Index{1} << 30), 2);
  EXPECT_EQ(blas_threads(1, 100), 1);
  EXPECT_EQ(blas_threads(10, Index{1} << 30), 1);
}

TEST(CpuThreads, CallersSettingSurvivesContextsOnSeveralThreads) {
  const int before = openblas_get_num_threads();
  openblas_set_num_threads(3);
  const auto work = [](Index n, Index members) {
    Context context = Context::cpu(2);
    const Trial trial{.n = n, .members = members};
    const std::vector<Member> batch = trial.zoo(kind_of<double>);
    expect_inverses(batch, run_inverse<double>(context, matrices_of(batch), trial), kind_of<double>, trial);
  };
  {
    const std::jthread one_large(work, 200, 1);
    const std::jthread many_small(work, 70, 17);
  }
  EXPECT_EQ(openblas_get_num_threads(), 3);
  openblas_set_num_threads(before);
}

TEST(CpuThreads, AnErrorOnAnyThreadReachesTheCaller) {
  const auto work = [](Index begin, Index) {
    if (begin > 0) throw Error(Status::out_of_memory, "on one thread");
  };
  EXPECT_EQ(status_of([&] { cpu::Engine(2).parallel_blas(100, 1 << 20, work); }), Status::out_of_memory);
}

}  // namespace
}  // namespace shoal::test
