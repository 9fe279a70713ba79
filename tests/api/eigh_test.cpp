#include "shoal/eigh.hpp"

#include <cmath>
#include <numbers>

#include "portable/backend.hpp"
#include "support/backends.hpp"
#include "support/hermitian.hpp"
#include "support/trials.hpp"

namespace shoal::test {
namespace {

using Codes = std::vector<std::int32_t>;

struct Solved {
  std::vector<Matrix> w;
  std::vector<Matrix> z;  ///< empty for values alone
  std::vector<Outcome> outcomes;
};

struct Limits {
  double residual;
  double orthogonality;
};

template <Scalar T>
Limits limits_for(Index n, Precision precision) {
  return {eigen_threshold<T>(n, precision), eigh_orthogonality_threshold<T>(n, precision)};
}

/// A bare trial without checks asks for the values alone.
template <Scalar T>
Solved run_eigh(Context& context, const std::vector<Matrix>& matrices, const Trial& trial = {},
                EigenOptions options = {}) {
  const Index n = matrices[0].rows;
  const Index count = trial.count != 0 ? trial.count : std::ssize(matrices);
  const Batch<T> a(context, matrices, trial.input, count);
  const Batch<Real<T>> w(context, n, 1, count, {.gap = trial.other.gap, .offset = trial.other.offset});
  const Reports<T> reports(context, count, {.residual = trial.checked, .orthogonality = trial.checked});
  options.precision = trial.precision;
  if (trial.bare && !trial.checked) {
    eigvalsh(context, a.view(), w.vectors(), reports.view(), options);
    a.expect_intact();
    return {w.read(), {}, reports.read()};
  }
  const Batch<T> z(context, n, n, trial.in_place ? 0 : count, trial.result);
  eigh(context, a.view(), w.vectors(), (trial.in_place ? a : z).view(), reports.view(), options);
  if (!trial.in_place) a.expect_intact();
  return {w.read(), (trial.in_place ? a : z).read(), reports.read()};
}

void expect_values(const Matrix& a, const Matrix& w, double limit) {
  const int exponent = largest_exponent(a);
  const Matrix exact = lapack_eigenpairs(scaled(a, -exponent)).w;
  const double size = std::max(std::abs(exact.values.front()), std::abs(exact.values.back()));
  EXPECT_LE(frobenius(scaled(w, -exponent) - exact), limit * size);
}

void expect_pairs(const Matrix& a, const Decomposition& pairs, const Outcome& outcome, Limits limits, bool checked) {
  const double residual = eigen_residual(a, pairs);
  const double departure = departure_from_orthogonality(pairs.z);
  EXPECT_LE(residual, limits.residual);
  EXPECT_LE(departure, limits.orthogonality);
  if (!checked) return;
  EXPECT_NEAR(outcome.residual, residual, limits.residual / 100);
  EXPECT_NEAR(outcome.orthogonality, departure, limits.orthogonality / 10);
}

void expect_solved(const std::vector<Member>& members, const Solved& solved, Limits limits, bool checked) {
  const bool vectors = !solved.z.empty();
  const auto repeats = [&](Index b, Index first) {
    return same(solved.w[b], solved.w[first]) && (!vectors || same(solved.z[b], solved.z[first])) &&
           same(solved.outcomes[b], solved.outcomes[first]);
  };
  for_each_distinct(members, std::ssize(solved.w), repeats, [&](Index b, Index member) {
    const Outcome& outcome = solved.outcomes[b];
    ASSERT_EQ(outcome.info, members[member].info);
    if (outcome.info != info::good) {
      EXPECT_TRUE(all_nan(solved.w[b]) && (!vectors || all_nan(solved.z[b])));
      EXPECT_TRUE(std::isnan(outcome.residual) && std::isnan(outcome.orthogonality));
      return;
    }
    EXPECT_TRUE(std::ranges::is_sorted(solved.w[b].values, {}, [](Number x) { return x.real(); }));
    const Matrix a = hermitian_part(members[member].a);
    if (vectors) return expect_pairs(a, {solved.w[b], solved.z[b]}, outcome, limits, checked);
    expect_values(a, solved.w[b], limits.residual);
  });
}

template <Scalar T>
void try_members(Context& context, const std::vector<Member>& members, const Trial& trial) {
  expect_solved(members, run_eigh<T>(context, matrices_of(members), trial),
                limits_for<T>(members[0].a.rows, trial.precision), trial.checked);
}

template <Scalar T>
void try_eigh(Context& context, const Trial& trial) {
  try_members<T>(context, hermitian_zoo(trial.n, kind_of<T>, trial.seed, trial.members), trial);
}

constexpr Trial unchecked{.checked = false};
constexpr Trial values_alone{.checked = false, .bare = true};

SHOAL_SWEEP(Eigh, SmallSizes, small, try_eigh)
SHOAL_SWEEP(Eigh, MediumSizes, medium, try_eigh)
SHOAL_SWEEP(Eigh, BlockedSizes, blocked, try_eigh)
SHOAL_SWEEP(Eigh, LargeSizes, large, try_eigh)
SHOAL_SWEEP(Eigh, CrowdedBatches, crowded, try_eigh)

template <Scalar T>
void try_orders(Context& context, std::initializer_list<Index> orders, Index members, Index count = 0) {
  for (const Index n : orders) {
    SCOPED_TRACE(n);
    try_eigh<T>(context, {.n = n, .input = {Order::row}, .checked = n % 2 == 1, .members = members, .count = count});
    if (n < 40) try_eigh<T>(context, {.n = n, .checked = false, .bare = true, .members = members, .count = count});
  }
}

SHOAL_TYPED_TEST(EighQuick, OneKernel) {
  try_orders<T>(context, {3, 7, 11, 16}, 3);
  try_orders<T>(context, {23, 32}, 3, 601);  // fewer would go through the stages
}

SHOAL_TYPED_TEST(EighQuick, Stages) { try_orders<T>(context, {27, 37, 58, 66, 98}, 1); }
SHOAL_TYPED_TEST(EighQuick, SharedSlabs) { try_orders<T>(context, {130}, 1); }

// A cluster of blocks shares this matrix.
SHOAL_TEST(EighQuick, SharedMatrix) { try_orders<std::complex<double>>(context, {170}, 1); }

SHOAL_TYPED_TEST(EighQuick, OtherPrecision) {
  const Precision precision = kind_of<T>.single ? Precision::float64 : Precision::float32;
  try_eigh<T>(context, {.n = 6, .precision = precision, .members = 3});
  try_eigh<T>(context, {.n = 33, .checked = false, .precision = precision, .members = 3});
}

// The GPU shares out large matrices by the size of the batch, and hands the largest to cuSOLVER.
SHOAL_GPU_TEST(Eigh, LargeBatchesOfLargeMatrices) {
  for (const auto& [n, count] : {std::pair<Index, Index>{230, 140}, {420, 70}, {1030, 9}}) {
    try_eigh<double>(context, {.n = n, .checked = false, .members = 1, .count = count});
  }
  try_eigh<std::complex<double>>(context, {.n = 900, .checked = false, .members = 1});
}

// Without the check there is no second attempt, so these show that the first is right.
SHOAL_TYPED_TEST(Eigh, HardTridiagonals) {
  for (const Index n : {2, 3, 8, 21, 32, 33, 64, 105, 210}) {
    SCOPED_TRACE(n);
    std::vector<Member> members = hard_tridiagonals(n, kind_of<T>);
    try_members<T>(context, members, unchecked);
    try_members<T>(context, members, values_alone);
    for (Member& member : members) {
      const auto shuffled = [n](Index i) { return i % 2 == 0 ? i / 2 : n - 1 - i / 2; };
      member.a = Matrix(n, n, [&](Index i, Index j) { return member.a(shuffled(i), shuffled(j)); });
    }
    try_members<T>(context, members, unchecked);
  }
}

SHOAL_TYPED_TEST(Eigh, FrankSpectrum) {
  for (const Index n : {1, 4, 30, 100, 200}) {
    const auto size = static_cast<double>(n);
    const Matrix exact(n, 1, [&](Index i, Index) {
      const double angle = static_cast<double>(2 * (n - i) - 1) * std::numbers::pi / (2 * size + 1);
      return 0.25 / std::pow(std::sin(angle / 2), 2);
    });
    for (const Trial& trial : {Trial{}, values_alone}) {
      const Matrix error = run_eigh<T>(context, {frank(n)}, trial).w[0] - exact;
      EXPECT_LE(frobenius(error), 60 * kind_of<T>.roundoff() * exact(n - 1, 0).real()) << n;
    }
  }
}

SHOAL_TEST(Eigh, HugeBatchesOfTinyMatrices) {
  using Z = std::complex<double>;
  try_eigh<float>(context, {.n = 3, .count = 40'000});
  try_eigh<Z>(context, {.n = 4, .count = context.device() == Device::gpu ? 2'000'000 : 70'000});
}

SHOAL_TEST(Eigh, ExtremeAndNearlySingular) {
  for (const Index n : {5, 30, 90}) {
    const Matrix a = random_hermitian(n, kind_of<double>, 2);
    const Matrix nearly_singular = with_spectrum(
        n, [](Index k) { return k < 3 ? 1e-17 * static_cast<double>(k) : static_cast<double>(k); }, kind_of<double>, 3);
    try_members<double>(context, {{"1e292", 1e292 * a}, {"1e-171", 1e-171 * a}, {"nearly singular", nearly_singular}},
                        unchecked);
  }
}

SHOAL_TYPED_TEST(Eigh, EarlierCallsLeaveNoTrace) {
  const std::vector<Matrix> a{random_hermitian(45, kind_of<T>, 4)};
  const Solved first = run_eigh<T>(context, a);
  run_eigh<T>(context, {Matrix(61, 61, std::nan("")), scaled(frank(61), 100)}, {.count = 6});
  const Solved second = run_eigh<T>(context, a);
  EXPECT_EQ(first.w, second.w);
  EXPECT_EQ(first.z, second.z);
}

SHOAL_TYPED_TEST(Eigh, OneTriangleIsRead) {
  for (const Index n : {5, 12, 50}) {
    const Matrix a = random_hermitian(n, kind_of<T>, 5);
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      const Matrix given(n, n, [&](Index i, Index j) {
        if (i == j) return a(i, i) + Number(0, 7);
        return (i > j) == (triangle == Triangle::lower) ? a(i, j) : std::nan("");
      });
      for (const Order order : {Order::row, Order::column}) {
        const Solved solved = run_eigh<T>(context, {rounded(given, kind_of<T>)}, {.input = {order}}, {triangle});
        expect_solved({{"triangle", a}}, solved, limits_for<T>(n, Precision::data), true);
      }
    }
  }
}

// The limit is on moduli: neither part of the complex defects is above it.
SHOAL_TYPED_TEST(Eigh, LimitOfHermitianDefect) {
  const Number direction = is_complex<T> ? std::polar(1.0, std::numbers::pi / 4) : 1;
  for (const Index n : {4, 40}) {
    std::vector<Matrix> a(2, identity(n));
    a[0](0, n - 1) = 0.9 * std::sqrt(kind_of<T>.roundoff()) * direction;
    a[1](0, n - 1) = 1.1 * std::sqrt(kind_of<T>.roundoff()) * direction;
    EXPECT_EQ(info_of(run_eigh<T>(context, a).outcomes), (Codes{0, -2})) << n;
  }
}

SHOAL_TYPED_TEST(Eigh, OverflowIsFlagged) {
  for (const Index n : {3, 40}) {
    const std::vector<Matrix> a{scaled(Matrix(n, n, 1.0), kind_of<T>.max_exponent() - 1), identity(n)};
    for (const Trial& trial : {Trial{}, unchecked, values_alone, Trial{.precision = Precision::float64}}) {
      EXPECT_EQ(info_of(run_eigh<T>(context, a, trial).outcomes), (Codes{-4, 0})) << n;
    }
  }
}

SHOAL_TYPED_TEST(Eigh, SubnormalMatrix) {
  for (const Index n : {4, 40}) {
    const int exponent = -kind_of<T>.max_exponent() - 12;
    const Matrix a(n, n, [&](Index i, Index j) { return i + j == n - 1 ? std::ldexp(1.0, exponent) : 0; });
    const Solved solved = run_eigh<T>(context, {a});
    EXPECT_EQ(solved.outcomes[0].info, info::good);
    EXPECT_EQ(scaled(solved.w[0], -exponent), Matrix(n, 1, [&](Index i, Index) { return i < n / 2 ? -1 : 1; }));
  }
}

SHOAL_TYPED_TEST(Eigh, FailedCheckKeepsTheResult) {
  const std::vector<Matrix> a{identity(20), random_hermitian(20, kind_of<T>, 6)};
  const Solved solved = run_eigh<T>(context, a, {}, {.threshold = 1e-30});
  EXPECT_EQ(info_of(solved.outcomes), (Codes{0, -4}));
  EXPECT_EQ(solved.z, run_eigh<T>(context, a).z);
}

// Single-precision arithmetic cannot meet this limit, but the second attempt is in double. On the CPU the first is too.
SHOAL_TYPED_TEST(EighQuick, SecondAttemptMeetsAStrictLimit) {
  for (const Index n : {6, 13, 35}) {
    const Trial trial{.in_place = true, .precision = Precision::float32};
    const double limit = 0.8 * kind_of<float>.roundoff() * std::sqrt(static_cast<double>(n));
    const std::vector<Member> members = hermitian_zoo(n, kind_of<T>, 7, 4);
    const double at_first = run_eigh<T>(context, {members[0].a}, trial).outcomes[0].residual;
    EXPECT_EQ(at_first > limit, context.device() == Device::gpu) << at_first;
    expect_solved(members, run_eigh<T>(context, matrices_of(members), trial, {.threshold = limit}),
                  {limit, limits_for<T>(n, trial.precision).orthogonality}, true);
  }
}

SHOAL_TYPED_TEST(Eigh, SecondMethodSolvesHardMatrices) {
  for (const Index n : {1, 2, 9, 50}) {
    std::vector<Member> members = hermitian_zoo(n, kind_of<T>, 8);
    std::erase_if(members, [](const Member& member) { return member.info != info::good; });
    std::ranges::copy(hard_tridiagonals(n, kind_of<T>), std::back_inserter(members));
    const Index count = std::ssize(members);
    const Batch<T> a(context, matrices_of(members));
    const Batch<Real<T>> w(context, n, 1, count);
    const Batch<T> z(context, n, n, count);
    const Batch<std::int32_t> codes(context, {Matrix(1, 1, info::no_convergence)}, {}, count);
    run_on(context.engine(), EighRetryProblem<T>{{a.view(), Triangle::both, w.vectors(), z.view(), codes.data()}});
    EXPECT_EQ(codes.read(), std::vector(count, Matrix(1, 1, info::failed_check)));
    expect_solved(members, {w.read(), z.read(), std::vector<Outcome>(count)}, limits_for<T>(n, Precision::data), false);
  }
}

SHOAL_TYPED_TEST(Eigh, SlicesOfTheWorkspace) {
  context.set_workspace_limit(200'000);
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    try_eigh<T>(context, {.n = 34, .input = layouts().back(), .in_place = true, .precision = precision});
  }
}

SHOAL_TEST(Eigh, EmptyProblems) {
  const Solved solved = run_eigh<double>(context, {Matrix(0, 0)}, {.count = 2});
  EXPECT_EQ(info_of(solved.outcomes), (Codes{0, 0}));
  EXPECT_EQ(solved.outcomes[1].orthogonality, 0);
}

SHOAL_TEST(Eigh, MisuseIsRefused) {
  const Batch<double> a(context, {identity(4)});
  const Batch<double> w(context, 4, 1, 1);
  const Batch<double> z(context, 4, 4, 1);
  const Reports<double> reports(context, 1);
  const auto status = [&](MatrixBatch<double> matrix, VectorBatch<double> values, MatrixBatch<double> vectors,
                          EigenOptions options = {}) {
    return status_of([&] { eigh(context, matrix, values, vectors, reports.view(), options); });
  };
  EXPECT_EQ(status(a.view().block(0, 0, 4, 3), w.vectors(), z.view()), Status::shape_mismatch);
  EXPECT_EQ(status(a.view(), packed_vectors(w.data(), 3, 1), z.view()), Status::shape_mismatch);
  EXPECT_EQ(status(a.view(), w.vectors(), z.view().block(0, 0, 4, 3)), Status::shape_mismatch);
  EXPECT_EQ(status(a.view(), packed_vectors<double>(nullptr, 4, 1), z.view()), Status::null_pointer);
  EXPECT_EQ(status(a.view(), packed_vectors(z.data(), 4, 1), z.view()), Status::overlapping_output);
  EXPECT_EQ(status(a.view(), w.vectors(), a.view().transposed()), Status::overlapping_output);
  EXPECT_EQ(status(a.view(), w.vectors(), z.view(), {.threshold = -1}), Status::invalid_value);
  EXPECT_EQ(status(a.view(), w.vectors(), z.view(), {static_cast<Triangle>(3)}), Status::unknown_option);
  a.expect_intact();
  z.expect_intact();
}

TEST(EigenThresholds, FollowTheCoarserPrecision) {
  EXPECT_DOUBLE_EQ(eigen_threshold<double>(9, Precision::data), 1023 * 0x1p-52 * 5);
  EXPECT_DOUBLE_EQ(eigen_threshold<double>(9, Precision::float32), 31 * 0x1p-23 * 5);
  EXPECT_DOUBLE_EQ(eigen_threshold<float>(9, Precision::float64), 31 * 0x1p-23 * 5);
  EXPECT_DOUBLE_EQ(eigh_orthogonality_threshold<double>(9, Precision::data), 30 * 25 * 0x1p-53);
  EXPECT_DOUBLE_EQ(eigh_orthogonality_threshold<float>(1, Precision::data), 31 * 0x1p-23 * std::sqrt(17.0));
  EXPECT_DOUBLE_EQ(eigcheck_orthogonality_threshold<double>(9, Precision::data), 9 * 1023 * 0x1p-52 * 5);
}

}  // namespace
}  // namespace shoal::test
