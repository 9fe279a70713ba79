// What a vendor's eigensolver returns is not taken on trust.
#include <array>
#include <cmath>

#include "cuda/eigh/stages.hpp"
#include "support/backends.hpp"
#include "support/batch.hpp"

namespace shoal::test {
namespace {

/// Answers three diagonal matrices of order 3: out of order, with a NaN, and without converging.
void careless_solver(cuda::Engine& engine, const EighProblem<double>& copies) {
  const std::array<double, 9> values{1.5, 0.5, 1, 0.5, std::nan(""), 1.5, 0.5, 1, 1.5};
  const std::array<double, 9> vectors{1, 0, 0, 0, 1, 0, 0, 0, 1};
  const std::array<std::int32_t, 3> codes{0, 0, 2};
  engine.copy_bytes(values.data(), sizeof values, copies.w.data);
  engine.copy_bytes(codes.data(), sizeof codes, copies.info);
  for (Index b = 0; b < 3; ++b) engine.copy_bytes(vectors.data(), sizeof vectors, copies.z.matrix(b));
  engine.synchronize();
}

SHOAL_GPU_TEST(EighQuick, VendorResultsAreSortedAndScreened) {
  const Batch<double> a(context, {from_rows({{6, 0, 0}, {0, 2, 0}, {0, 0, 4}})}, {}, 3);
  const Batch<double> w(context, 3, 1, 3);
  const Batch<double> z(context, 3, 3, 3);
  const Reports<double> reports(context, 3);
  const EighProblem<double> problem{a.view(), Triangle::both, w.vectors(), z.view(), reports.view().info};
  cuda::eigen::solve_copies<double>(static_cast<cuda::Engine&>(context.engine()), problem, careless_solver);
  EXPECT_EQ(info_of(reports.read()), (std::vector{info::good, info::failed_check, info::no_convergence}));
  EXPECT_EQ(w.read()[0], from_rows({{2}, {4}, {6}}));
  EXPECT_EQ(z.read()[0], from_rows({{0, 0, 1}, {1, 0, 0}, {0, 1, 0}}));
  EXPECT_TRUE(all_nan(w.read()[2]) && all_nan(z.read()[2]));
}

}  // namespace
}  // namespace shoal::test
