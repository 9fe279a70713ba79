#include "shoal/getrf.hpp"

#include <cmath>

#include "api/calls.hpp"

namespace shoal::test {
namespace {

template <Scalar T>
void try_members(Context& context, const std::vector<Member>& members, const Trial& trial = {}) {
  expect_factors(members, run_getrf<T>(context, matrices_of(members), trial), kind_of<T>, trial);
}

template <Scalar T>
void try_getrf(Context& context, const Trial& trial) {
  try_members<T>(context, trial.zoo(kind_of<T>), trial);
}

/// `corner` at the end of the diagonal of an identity, which brings it to the kernel of any size.
Matrix embedded(const Matrix& corner, Index n) {
  const Index start = n - corner.rows;
  return {n, n, [&](Index i, Index j) {
            return std::min(i, j) >= start ? corner(i - start, j - start) : i == j ? 1 : 0;
          }};
}

SHOAL_SWEEPS(Getrf, try_getrf)

SHOAL_TYPED_TEST(Getrf, LapackMatrices) {
  for (const Index n : {0, 1, 2, 3, 5, 10, 50}) {
    SCOPED_TRACE(n);
    try_members<T>(context, lapack_zoo(n, kind_of<T>));
    try_members<T>(context, lapack_zoo(n, kind_of<T>), {.input = {Order::row}, .result = {Order::row}});
  }
}

SHOAL_TYPED_TEST(Getrf, PivotsAreThoseOfLapackInEitherOrder) {
  for (const Index n : {6, 30, 100, 200}) {
    // Rows of a dominant matrix, shuffled: no choice of pivot is close.
    const Matrix d = dominant(n, kind_of<T>, 1);
    const Matrix a(n, n, [&](Index i, Index j) { return d((7 * i + 3) % n, j); });
    const Factors expected = lapack_factors(a);
    for (const Order order : {Order::row, Order::column}) {
      const Results results = run_getrf<T>(context, {a}, {.input = {order}, .result = {order}});
      EXPECT_EQ(as_pivots(results.pivots[0]), expected.pivots) << n;
      EXPECT_LE(norm1(results.matrices[0] - expected.lu), 30 * kind_of<T>.roundoff() * norm1(expected.lu)) << n;
    }
  }
}

// 49 (1 / 49) is not 1, so a multiplier made with a reciprocal leaves a pivot that is not zero.
SHOAL_TYPED_TEST(Getrf, MatrixFilledWithOneValue) {
  std::vector<Member> members;
  for (const Number value : {Number(4), Number(49), Number(41), Number(0.1, 0.7), Number(-3, 49)}) {
    members.push_back({"filled", rounded(Matrix(3, 3, value), kind_of<T>), 2});
  }
  try_members<T>(context, members);
}

SHOAL_TEST(Getrf, SubnormalPivotOfASingularMatrix) {
  for (const Index n : {2, 20, 60, 200}) {
    const Matrix a = rounded(embedded(from_rows({{1e-40, 1e-40}, {0, 0}}), n), kind_of<float>);
    try_members<float>(context, {{"order " + std::to_string(n), a, static_cast<std::int32_t>(n)}});
  }
}

SHOAL_TEST(Getrf, ComplexPivotWhoseSquareOverflows) {
  using T = std::complex<float>;
  for (const Index n : {2, 20, 60, 200}) {
    const Matrix a = rounded(embedded(from_rows({{{-501, -1e20}, 1}, {1e19, 2}}), n), kind_of<T>);
    try_members<T>(context, {{"order " + std::to_string(n), a}});
  }
}

// Every pivot is subnormal, and too small to have a reciprocal. The factors are exact.
SHOAL_TYPED_TEST(Getrf, SubnormalPivots) {
  for (const Index n : {2, 9, 32, 70, 200}) {
    const Matrix a(n, n, [](Index i, Index j) { return i == j ? 1 : i == j + 1 ? 0.5 : 0; });
    try_members<T>(context, {{"order " + std::to_string(n), scaled(a, -kind_of<T>.max_exponent() - 4)}});
  }
}

SHOAL_TYPED_TEST(Getrf, OverflowIsFlagged) {
  for (const Index n : {2, 40, 200}) {
    const Matrix a = embedded(scaled(from_rows({{1, 1.5}, {-1, 1.5}}), kind_of<T>.max_exponent() - 1), n);
    EXPECT_EQ(run_getrf<T>(context, {a}, {.checked = false}).outcomes[0].info, info::failed_check) << n;
    const Trial converted{.checked = false, .precision = Precision::float64};
    EXPECT_EQ(run_getrf<T>(context, {a}, converted).outcomes[0].info, info::failed_check) << n;
  }
}

SHOAL_TYPED_TEST(Getrf, FailedCheckKeepsTheFactors) {
  const std::vector<Matrix> a{identity(20), uniform(20, 20, kind_of<T>, 2)};
  const Results results = run_getrf<T>(context, a, {}, {.threshold = 1e-30});
  EXPECT_EQ(results.info(), (std::vector{0, -4}));
  EXPECT_EQ(results.matrices, run_getrf<T>(context, a).matrices);
}

SHOAL_TYPED_TEST(Getrf, SlicesOfTheWorkspace) {
  context.set_workspace_limit(40'000);
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    try_getrf<T>(context, {.n = 12, .input = layouts().back(), .in_place = true, .precision = precision});
  }
  context.set_workspace_limit(0);
  try_getrf<T>(context, {.n = 170, .members = 4});
}

SHOAL_TYPED_TEST(Getrf, SharedInput) {
  try_members<T>(context, {{"shared", uniform(9, 9, kind_of<T>, 3)}}, {.precision = Precision::float64, .count = 5});
}

SHOAL_TEST(Getrf, LargeMatrixOfNaN) {
  try_members<float>(context, {{"all NaN", Matrix(1600, 1600, std::nan("")), info::not_finite}}, {.checked = false});
}

SHOAL_TEST(Getrf, ManySingularMembers) {
  std::vector<Member> members = zoo(616, kind_of<float>, kind_of<float>, 4, 3);
  members[0] = {"zero", Matrix(616, 616), 1};
  try_members<float>(context, members, {.checked = false, .count = context.device() == Device::gpu ? 40 : 4});
}

}  // namespace
}  // namespace shoal::test
