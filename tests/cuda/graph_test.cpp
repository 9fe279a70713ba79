// Capture fails if a call synchronises, and a replay is wrong if the host decided anything from the data.
#include <cuda_runtime_api.h>

#include "cuda/engine.hpp"
#include "shoal/compare.hpp"
#include "shoal/eigh.hpp"
#include "shoal/gemm.hpp"
#include "shoal/getrf.hpp"
#include "shoal/inverse.hpp"
#include "shoal/solve.hpp"
#include "support/backends.hpp"
#include "support/hermitian.hpp"
#include "support/trials.hpp"

namespace shoal::test {
namespace {

using cuda::check;
using cuda::Owned;

using Graph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

Graph capture(cudaStream_t stream, const std::function<void()>& calls) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "cudaStreamBeginCapture");
  EXPECT_NO_THROW(calls());
  check(cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");
  const Owned<cudaGraph_t, cudaGraphDestroy> owned(graph);
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph), "cudaGraphInstantiate");
  return Graph(executable);
}

template <Scalar T>
void replay_every_operation(Context& context, Index n, Precision precision) {
  const std::vector<Matrix> matrices = matrices_of(zoo(n, kind_of<T>, kind_of<float>, 1, 4));
  const Batch<T> later(context, matrices);
  const Batch<T> a(context, {identity(n)}, {}, 4);
  const Batch<T> b(context, {uniform(n, n, kind_of<T>, 2)});
  const Batch<T> lu(context, n, n, 4);
  const Batch<T> x(context, n, n, 4);
  const Batch<std::int32_t> pivots(context, n, 1, 4);
  const Batch<double> deviation(context, 4, 1, 1);
  const std::array<Reports<T>, 6> reports{
      Reports<T>(context, 4, {true, true, true}), Reports<T>(context, 4, {.determinant = true, .residual = true}),
      Reports<T>(context, 4, {.residual = true}), Reports<T>(context, 4, {.rcond = true, .residual = true}),
      Reports<T>(context, 4, {.residual = true}), Reports<T>(context, 4)};
  const auto calls = [&] {
    inverse(context, a.view(), x.view(), reports[0].view(), {precision});
    getrf(context, a.view(), lu.view(), pivots.vectors(), reports[1].view(), {precision});
    getrs(context, lu.view(), pivots.vectors(), b.view(), x.view(), reports[2].view(), {Op::none, precision});
    solve(context, a.view(), b.view(), x.view(), reports[3].view(), {Op::transpose, precision});
    solve(context, a.view(), b.view(), x.view(), reports[4].view(), {Op::none, precision});
    gemm(context, a.view(), x.view(), lu.view(), {.precision = precision}, reports[5].view().info);
    compare<T>(context, lu.view(), b.view(), 0.1, deviation.data(), reports[5].view().info);
  };
  calls();
  const Graph graph = capture(context.stream(), calls);
  context.copy(later.data(), 4 * n * n, a.data());
  check(cudaGraphLaunch(graph.get(), context.stream()), "cudaGraphLaunch");
  check(cudaGraphLaunch(graph.get(), context.stream()), "cudaGraphLaunch");
  for (const Reports<T>& report : reports) {
    const std::vector<std::int32_t> codes = info_of(report.read());
    EXPECT_TRUE(codes[0] == info::good && codes[1] == info::good && codes[2] != info::good) << &report - reports.data();
    EXPECT_EQ(codes[3], info::not_finite);
  }
  EXPECT_LT(norm1(matrices[1] * x.read()[1] - b.read()[0]), 1e-3 * norm1(b.read()[0]));
}

template <Scalar T>
void replay_eigensolver(Context& context, Index n, Precision precision) {
  const std::vector<Matrix> matrices = matrices_of(hermitian_zoo(n, kind_of<T>, 1, 4));
  const Batch<T> later(context, matrices);
  const Batch<T> a(context, {identity(n)}, {}, 4);
  const Batch<Real<T>> w(context, n, 1, 4);
  const Batch<T> z(context, n, n, 4);
  const Reports<T> solved(context, 4, {.residual = true});
  const Reports<T> checked(context, 4);
  const auto calls = [&] {
    eigh(context, a.view(), w.vectors(), z.view(), solved.view(), {.precision = precision});
    eigcheck<T>(context, a.view(), w.vectors(), z.view(), checked.view());
  };
  calls();
  const Graph graph = capture(context.stream(), calls);
  context.copy(later.data(), 4 * n * n, a.data());
  check(cudaGraphLaunch(graph.get(), context.stream()), "cudaGraphLaunch");
  const std::vector<std::int32_t> expected{info::good, info::good, info::not_finite, info::good};
  EXPECT_EQ(info_of(solved.read()), expected);
  EXPECT_EQ(info_of(checked.read()), expected);
}

SHOAL_GPU_TEST(Graph, EveryOperationIsCapturedAndReplayed) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream), "cudaStreamCreate");
  const Owned<cudaStream_t, cudaStreamDestroy> owned(stream);
  context.synchronize();
  Context on_stream = Context::gpu(0, stream);
  for (const Index n : {8, 70, 300}) {
    SCOPED_TRACE(n);
    replay_every_operation<double>(on_stream, n, Precision::data);
    replay_every_operation<std::complex<float>>(on_stream, n, Precision::float64);
    replay_eigensolver<double>(on_stream, n, Precision::data);
    replay_eigensolver<std::complex<float>>(on_stream, n, Precision::float64);
  }
}

}  // namespace
}  // namespace shoal::test
