// Orders whose panels take several thread blocks, or more than a cluster has.
#include "api/calls.hpp"

namespace shoal::test {
namespace {

/// Judges the inverse and the solution by one vector, since the host would take long over a whole product.
template <Scalar T>
void try_order(Context& context, Index n) {
  SCOPED_TRACE(n);
  const std::vector<Matrix> a{uniform(n, n, kind_of<T>, 1)};
  const Matrix b = uniform(n, 1, kind_of<T>, 2);
  const double limit = 30 * static_cast<double>(n) * kind_of<T>.roundoff() * norm1(a[0]);

  const Results solved = run_solve<T>(context, a, {b});
  EXPECT_EQ(solved.outcomes[0].info, info::good);
  EXPECT_LE(norm1(a[0] * solved.matrices[0] - b), limit * norm1(solved.matrices[0]));

  const Results inverted = run_inverse<T>(context, a);
  EXPECT_EQ(inverted.outcomes[0].info, info::good);
  const Matrix& x = inverted.matrices[0];
  EXPECT_LE(norm1(x * b - solved.matrices[0]), limit * norm1(x) * norm1(solved.matrices[0]));
}

SHOAL_GPU_TEST(TallPanels, FullCluster) { try_order<double>(context, 3700); }

SHOAL_GPU_TEST(TallPanels, BeyondACluster) { try_order<double>(context, 4100); }

// Every search in Sylvester's Hadamard matrix is a tie, across lanes, warps and blocks, and the highest row wins each.
SHOAL_GPU_TEST(TallPanels, TiesGoToTheHighestRow) {
  for (const Index n : {2, 16, 128, 1024}) {
    const Results results = run_getrf<double>(context, {hadamard(n)});
    EXPECT_EQ(results.outcomes[0].info, info::good) << n;
    EXPECT_TRUE(results.pivots[0] == Matrix(n, 1, [](Index i, Index) { return static_cast<double>(i + 1); })) << n;
  }
}

}  // namespace
}  // namespace shoal::test
