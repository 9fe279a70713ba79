#include "shoal/solve.hpp"

#include <cmath>

#include "api/calls.hpp"

namespace shoal::test {
namespace {

template <Scalar T>
void try_members(Context& context, const std::vector<Member>& members, Index columns, Op op, const Trial& trial) {
  SCOPED_TRACE(testing::Message() << columns << " right-hand sides, op " << static_cast<int>(op));
  const std::vector<Matrix> b = right_hand_sides(members, columns, kind_of<T>, trial.seed);
  expect_solutions(members, b, run_solve<T>(context, matrices_of(members), b, trial, {op}), kind_of<T>, trial, op);
}

// Without rcond the back end solves in one pass, so most trials leave it out.
template <Scalar T>
void try_solve(Context& context, Trial trial) {
  trial.bare = !trial.bare;
  try_members<T>(context, trial.zoo(kind_of<T>), columns_of(trial), op_of(trial), trial);
}

SHOAL_SWEEPS(Solve, try_solve)

SHOAL_TYPED_TEST(Solve, LapackMatrices) {
  for (const Index n : {0, 1, 2, 3, 5, 10, 50}) {
    SCOPED_TRACE(n);
    for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) {
      try_members<T>(context, lapack_zoo(n, kind_of<T>), 2, op, {});
      try_members<T>(context, lapack_zoo(n, kind_of<T>), 15, op, {.input = {Order::row}, .bare = true});
    }
  }
}

SHOAL_TYPED_TEST(Solve, NoRightHandSides) {
  for (const Index n : {5, 70, 200}) {
    const std::vector<Member> members = zoo(n, kind_of<T>, kind_of<float>, 1, 4);
    try_members<T>(context, members, 0, Op::none, {.precision = Precision::float32});
    try_members<T>(context, members, 0, Op::none, {.checked = false, .bare = true});
  }
}

SHOAL_TYPED_TEST(Solve, SharedMatrix) {
  context.set_workspace_limit(100'000);
  Seed seed = 0;
  for (const Index n : {3, 17, 70}) {
    for (const Member& member : zoo(n, kind_of<T>, kind_of<float>, 2)) {
      Trial trial{.n = n, .seed = ++seed, .in_place = seed % 2 == 0, .bare = seed % 3 == 0};
      trial.other = trial.pick(1, layouts());
      trial.precision = trial.pick<Precision>(2, {Precision::float32, Precision::float64});
      SCOPED_TRACE(testing::Message() << trial);
      const std::vector<Member> members(14, member);
      const std::vector<Matrix> b = right_hand_sides(members, 1 + static_cast<Index>(seed % 4), kind_of<T>, seed);
      const Op op = op_of(trial);
      expect_solutions(members, b, run_solve<T>(context, {member.a}, b, trial, {op}), kind_of<T>, trial, op);
    }
  }
}

SHOAL_TYPED_TEST(Solve, SharedRightHandSide) {
  for (const Index n : {4, 45, 170}) {
    const std::vector<Member> members = zoo(n, kind_of<T>, kind_of<float>, 3, 4);
    const Matrix b = uniform(n, 3, kind_of<T>, 4);
    for (const Trial& trial : {Trial{.bare = true}, Trial{.precision = Precision::float32}}) {
      const Results results = run_solve<T>(context, matrices_of(members), {b}, trial);
      expect_solutions(members, std::vector(4, b), results, kind_of<T>, trial, Op::none);
    }
  }
}

SHOAL_TEST(Solve, AsManyRightHandSidesAsALargeOrder) {
  try_members<double>(context, {{"uniform", uniform(1109, 1109, kind_of<double>, 5)}}, 1109, Op::none, {.bare = true});
}

SHOAL_TEST(Solve, VeryManyRightHandSides) {
  using T = std::complex<float>;
  try_members<T>(context, {{"dominant", dominant(3, kind_of<T>, 6)}}, 600'000, Op::transpose, {.bare = true});
}

SHOAL_TEST(Solve, LargeMatrixOfNaN) {
  try_members<float>(context, {{"all NaN", Matrix(1600, 1600, std::nan("")), info::not_finite}}, 1, Op::none,
                     {.checked = false});
}

// Well conditioned, but partial pivoting doubles the last column at every step.
SHOAL_TEST(Solve, GrowthNeverPassesAsGood) {
  const Index n = 70;
  const Matrix a(n, n, [](Index i, Index j) { return i == j || j == n - 1 ? 1 : i > j ? -0.999 : 0; });
  const Matrix b = uniform(n, 3, kind_of<double>, 7);
  const Results results = run_solve<double>(context, {a}, {b});
  EXPECT_NE(results.outcomes[0].info, info::good);
  EXPECT_NEAR(results.outcomes[0].residual / solve_residual(a, results.matrices[0], b), 1, 0.01);
}

// The constant vector, where the estimate starts, is an eigenvector that says nothing of the small singular value.
SHOAL_TYPED_TEST(Solve, ConditionHiddenFromTheConstantVector) {
  const Index n = 40;
  Matrix a = identity(n);
  a(10, 10) = a(12, 12) = 0.5 + 0x1p-14;
  a(10, 12) = a(12, 10) = 0.5 - 0x1p-14;
  try_members<T>(context, {{"hidden", a}}, 1, Op::none, {});
}

SHOAL_TYPED_TEST(Solve, SubnormalSystem) {
  for (const Index n : {2, 40, 200}) {
    const int exponent = -kind_of<T>.max_exponent() - 4;
    const Matrix a(n, n, [](Index i, Index j) { return i == j ? 1 : i == j + 1 ? 0.5 : 0; });
    const Matrix x(n, 3, [](Index i, Index j) { return static_cast<double>((i + j) % 5); });
    for (const bool bare : {false, true}) {
      const Results results = run_solve<T>(context, {scaled(a, exponent)}, {scaled(a * x, exponent)}, {.bare = bare});
      EXPECT_EQ(results.outcomes[0].info, info::good) << n;
      EXPECT_LE(norm1(results.matrices[0] - x), 30 * kind_of<T>.roundoff() * norm1(x)) << n;
    }
  }
}

SHOAL_TYPED_TEST(Solve, OverflowAndUnderflowAreFlagged) {
  const int far = kind_of<T>.max_exponent() * 3 / 4;
  for (const Index n : {3, 40, 200}) {
    const std::vector<Matrix> a{scaled(identity(n), -far), identity(n), scaled(identity(n), far)};
    const std::vector<Matrix> b{scaled(Matrix(n, 1, 1.0), far), Matrix(n, 1, 1.0), scaled(Matrix(n, 1, 1.0), -far)};
    EXPECT_EQ(run_solve<T>(context, a, b).info(), (std::vector{-4, 0, -4})) << n;
    EXPECT_EQ(run_solve<T>(context, a, b, {.checked = false, .bare = true}).info()[0], -4) << n;
    const Trial converted{.checked = false, .precision = kind_of<T>.single ? Precision::float64 : Precision::float32};
    EXPECT_EQ(run_solve<T>(context, a, b, converted).info(), (std::vector{-4, 0, -4})) << n;
  }
}

SHOAL_TYPED_TEST(Solve, OverflowOfTheFactorsIsNotBlamedOnTheInput) {
  const Matrix a = scaled(from_rows({{1, 1.5}, {-1, 1.5}}), kind_of<T>.max_exponent() - 1);
  for (const bool bare : {false, true}) {
    const Results results = run_solve<T>(context, {a}, {Matrix(2, 1, 0x1p100)}, {.checked = false, .bare = bare});
    EXPECT_EQ(results.outcomes[0].info, info::failed_check);
  }
}

SHOAL_TEST(Solve, SinglePrecisionKeepsColumnsOfAnyScale) {
  const Member member{"dominant", dominant(10, kind_of<double>, 8)};
  const Matrix values = uniform(10, 3, kind_of<double>, 9);
  const Matrix b(10, 3, [&](Index i, Index j) { return values(i, j) * std::array{1e-250, 1.0, 1e250}[j]; });
  const Trial trial{.precision = Precision::float32};
  expect_solutions({member}, {b}, run_solve<double>(context, {member.a}, {b}, trial), kind_of<double>, trial, Op::none);
}

}  // namespace
}  // namespace shoal::test
