#include "shoal/inverse.hpp"

#include <cmath>

#include "api/calls.hpp"

namespace shoal::test {
namespace {

using Codes = std::vector<std::int32_t>;

template <Scalar T>
void try_members(Context& context, const std::vector<Member>& members, const Trial& trial, Op op = Op::none) {
  expect_inverses(members, run_inverse<T>(context, matrices_of(members), trial, {op}), kind_of<T>, trial, op);
}

template <Scalar T>
void try_inverse(Context& context, Trial trial) {
  const Op op = trial.pick<Op>(10, {Op::none, Op::none, Op::transpose});
  SCOPED_TRACE(op == Op::none ? "not transposed" : "transposed");
  if (!trial.checked && trial.pick<int>(11, {0, 1}) == 1) trial.precision = InverseOptions().precision;
  try_members<T>(context, trial.zoo(kind_of<T>), trial, op);
}

SHOAL_SWEEPS(Inverse, try_inverse)

SHOAL_TYPED_TEST(Inverse, LapackMatrices) {
  for (const Index n : {0, 1, 2, 3, 5, 10, 50}) {
    SCOPED_TRACE(n);
    try_members<T>(context, lapack_zoo(n, kind_of<T>), {});
    try_members<T>(context, lapack_zoo(n, kind_of<T>), {.input = {Order::row}, .result = {Order::row}});
  }
}

// Pointer arrays, rows padded to 16, another padding in the result, double arithmetic, and the transposed inverse.
SHOAL_TYPED_TEST(Inverse, QmcpackCalls) {
  const bool gpu = context.device() == Device::gpu;
  for (const Index n : {24, 48, 96, 192, 384, 576, 768, 1152}) {
    if (n > 192 && !gpu) break;
    SCOPED_TRACE(n);
    const Index padding = round_up(n, 16) - n;
    const Trial trial{.input = {Order::row, padding, 0, 0, true},
                      .result = {Order::row, padding + 16, 0, 0, true},
                      .precision = Precision::float64,
                      .count = n <= (gpu ? 384 : 48) ? 32 : 3};
    try_members<T>(context, {{"first", uniform(n, n, kind_of<T>, 1)}, {"second", uniform(n, n, kind_of<T>, 2)}}, trial,
                   Op::transpose);
  }
}

SHOAL_TYPED_TEST(Inverse, QudaAccuracy) {
  const Index n = 64;
  const Matrix a = rounded(uniform(n, n, kind_of<T>, 3) + Matrix(n, n, Number(0.5, 0.5)), kind_of<T>);
  const Matrix exact = lapack_solution(lapack_factors(a), Op::none, identity(n));
  const Results results = run_inverse<T>(context, {a}, {.input = {Order::row}, .result = {Order::row}, .count = 20});
  for (const Matrix& x : results.matrices) {
    EXPECT_LE(frobenius(x - exact), 5000 * 2 * kind_of<T>.roundoff() * frobenius(exact));
  }
}

// For this Gaussian kernel, one of I - XA and I - AX is far larger than the other.
SHOAL_TEST(Inverse, OneSmallResidualIsEnough) {
  for (const Index n : {30, 100, 200}) {
    const Matrix points = uniform(n, 1, kind_of<double>, 4);
    const Matrix a(n, n, [&](Index i, Index j) {
      return std::exp(-10 * std::norm(points(i, 0) - points(j, 0))) + (i == j ? std::pow(0x1p-53, 0.6) : 0);
    });
    for (const Order order : {Order::row, Order::column}) {
      try_members<double>(context, {{"kernel of order " + std::to_string(n), a}},
                          {.input = {order}, .result = {order}});
    }
  }
}

SHOAL_TEST(Inverse, FloatIsInvertedInDouble) {
  for (const Index n : {8, 48, 200}) {
    const Matrix a = conditioned(n, 1e5, kind_of<float>, 5);
    const Matrix exact = lapack_solution(lapack_factors(a), Op::none, identity(n));
    const Results results = run_inverse<float>(context, {a}, {.precision = InverseOptions().precision});
    EXPECT_LE(frobenius(results.matrices[0] - exact), 0x1p-23 * frobenius(exact)) << n;
  }
}

// The 1-norm of the first matrix overflows, and so does that of the second one's inverse.
SHOAL_TYPED_TEST(Inverse, NormsBeyondTheRangeOfTheType) {
  for (const Index n : {16, 64, 256}) {
    SCOPED_TRACE(n);
    const int top = kind_of<T>.max_exponent();
    const int growth = std::ilogb(n);
    const Matrix triangle =
        rounded(0.5 * Matrix(n, n, [](Index i, Index j) { return i <= j ? 1.0 : 0.0; }), kind_of<T>);
    try_members<T>(context, {{"huge", scaled(triangle, top - 2)}, {"tiny", scaled(hadamard(n), -top + 2 - growth)}},
                   {});
  }
}

SHOAL_TYPED_TEST(Inverse, OverflowIsFlagged) {
  for (const Index n : {3, 40, 200}) {
    const Matrix subnormal = scaled(identity(n), -kind_of<T>.max_exponent() - 3);
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      const Trial trial{.checked = false, .precision = precision};
      EXPECT_EQ(run_inverse<T>(context, {identity(n), subnormal, identity(n)}, trial).info(), (Codes{0, -4, 0})) << n;
    }
  }
}

SHOAL_TYPED_TEST(Inverse, FailedCheckKeepsTheResult) {
  const std::vector<Matrix> a{identity(20), uniform(20, 20, kind_of<T>, 6), identity(20)};
  const Results results = run_inverse<T>(context, a, {}, {.threshold = 1e-30});
  EXPECT_EQ(results.info(), (Codes{0, -4, 0}));
  EXPECT_GT(results.outcomes[1].residual, 1e-30);
  EXPECT_EQ(results.matrices, run_inverse<T>(context, a).matrices);
}

SHOAL_TYPED_TEST(Inverse, SlicesOfTheWorkspace) {
  context.set_workspace_limit(40'000);
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    try_inverse<T>(context, {.n = 12, .input = layouts().back(), .in_place = true, .precision = precision});
  }
  context.set_workspace_limit(0);
  try_inverse<T>(context, {.n = 170, .members = 4});
}

SHOAL_TYPED_TEST(Inverse, SharedInput) {
  try_members<T>(context, {{"shared", uniform(9, 9, kind_of<T>, 7)}}, {.precision = Precision::float32, .count = 5});
}

SHOAL_TEST(Inverse, LargeMatrixOfNaN) {
  const Member member{"all NaN", Matrix(1600, 1600, std::nan("")), info::not_finite};
  try_members<double>(context, {member}, {.checked = false});
}

SHOAL_TEST(Inverse, ManySingularMembers) {
  const Index count = context.device() == Device::gpu ? 40 : 4;
  std::vector<Member> members = zoo(616, kind_of<double>, kind_of<double>, 8, 3);
  members[0] = {"zero", Matrix(616, 616), 1};
  try_members<double>(context, members, {.checked = false, .count = count});
}

}  // namespace
}  // namespace shoal::test
