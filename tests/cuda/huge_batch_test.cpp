// Over 2^31 elements in each operand: 21 million matrices of order 10, and fewer of the orders of other kernels.
#include "cuda/huge_batch.hpp"

#include <cuda_runtime_api.h>

#include "cuda/status.hpp"
#include "shoal/gemm.hpp"
#include "shoal/getrf.hpp"
#include "shoal/inverse.hpp"
#include "shoal/solve.hpp"
#include "support/backends.hpp"
#include "support/batch.hpp"

namespace shoal::test {
namespace {

constexpr Index elements = (Index{1} << 31) + (Index{1} << 22);
constexpr std::size_t needed_bytes = std::size_t{24} << 30;

void try_order(Context& context, Index n, float* first, float* second) {
  SCOPED_TRACE(n);
  const Index count = elements / (n * n);
  const MatrixBatch<float> a = packed(first, n, n, count, Order::row);
  const MatrixBatch<float> x = packed(second, n, n, count, Order::row);
  const Batch<float> unit(context, {identity(n)});
  const Buffer<std::int32_t> info = context.allocate<std::int32_t>(count);
  const Buffer<std::int32_t> pivots = context.allocate<std::int32_t>(count * n);
  const Buffer<double> residual = context.allocate<double>(count);
  generate(context, a);

  inverse(context, a, x, {info.get()});
  EXPECT_EQ(count_wrong_inverses(context, x, info.get()), 0) << "inverse";
  solve(context, a, unit.view(), x, {info.get()});
  EXPECT_EQ(count_wrong_inverses(context, x, info.get()), 0) << "solve";
  getrf(context, a, a, packed_vectors(pivots.get(), n, count), {info.get()});
  getrs(context, a, packed_vectors(pivots.get(), n, count), unit.view(), x, {info.get()});
  EXPECT_EQ(count_wrong_inverses(context, x, info.get()), 0) << "getrf and getrs";

  generate(context, a);
  inverse(context, a, a, {.info = info.get(), .residual = residual.get()});
  gemm(context, a, unit.view(), x, {}, info.get());
  EXPECT_EQ(count_wrong_inverses(context, x, info.get()), 0) << "checked inverse and gemm";
}

SHOAL_GPU_TEST(HugeBatch, IsRightThroughout) {
  std::size_t free = 0;
  std::size_t total = 0;
  cuda::check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  if (total < needed_bytes) GTEST_SKIP() << "this test needs 24 GiB of GPU memory";
  context.synchronize();
  Context own = Context::gpu();  // whose memory goes back to the driver afterwards
  const Buffer<float> first = own.allocate<float>(elements);
  const Buffer<float> second = own.allocate<float>(elements);
  for (const Index n : {10, 64, 200}) try_order(own, n, first.get(), second.get());
}

}  // namespace
}  // namespace shoal::test
