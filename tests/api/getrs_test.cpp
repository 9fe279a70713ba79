#include <algorithm>
#include <cmath>

#include "api/calls.hpp"
#include "shoal/solve.hpp"

namespace shoal::test {
namespace {

/// LAPACK's factors in this type. The member becomes their product, with the `info` that getrs gives.
Factors factors_of(Member& member, Kind kind) {
  const Index n = member.a.rows;
  Factors factors = lapack_factors(all_finite(member.a) ? member.a : identity(n));
  factors.lu = rounded(all_finite(member.a) ? factors.lu : member.a, kind);
  if (member.info == n + 1) member.info = info::good;
  if (member.info == info::good) member.a = unfactor(factors);
  return factors;
}

template <Scalar T>
void try_members(Context& context, std::vector<Member> members, Index columns, Op op, Trial trial) {
  SCOPED_TRACE(testing::Message() << columns << " right-hand sides, op " << static_cast<int>(op));
  std::vector<Factors> factors(members.size());
  std::ranges::transform(members, factors.begin(), [](Member& member) { return factors_of(member, kind_of<T>); });
  const std::vector<Matrix> b = right_hand_sides(members, columns, kind_of<T>, trial.seed);
  trial.bare = true;
  expect_solutions(members, b, run_getrs<T>(context, factors, b, trial, {op}), kind_of<T>, trial, op);
}

template <Scalar T>
void try_getrs(Context& context, const Trial& trial) {
  try_members<T>(context, trial.zoo(kind_of<T>), columns_of(trial), op_of(trial), trial);
}

SHOAL_SWEEPS(Getrs, try_getrs)

SHOAL_TYPED_TEST(Getrs, LapackMatrices) {
  for (const Index n : {0, 1, 2, 3, 5, 10, 50}) {
    SCOPED_TRACE(n);
    for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) {
      try_members<T>(context, lapack_zoo(n, kind_of<T>), 1, op, {});
      try_members<T>(context, lapack_zoo(n, kind_of<T>), 15, op, {.input = {Order::row}});
    }
  }
}

SHOAL_TYPED_TEST(Getrs, EveryOpAndOrderAtEachWidth) {
  const bool gpu = context.device() == Device::gpu;
  for (const Index n : gpu ? std::vector<Index>{7, 30, 61, 130, 290} : std::vector<Index>{7, 61}) {
    const std::vector<Member> members = zoo(n, kind_of<T>, kind_of<T>, 1, 2);
    for (const Index columns : {0, 1, 2, 11, 70}) {
      for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) {
        for (const int orders : {0, 1, 2, 3}) {
          const Trial trial{.n = n,
                            .input = layouts()[orders / 2],
                            .other = layouts()[orders % 2],
                            .in_place = true,
                            .checked = false};
          SCOPED_TRACE(testing::Message() << trial);
          ASSERT_NO_FATAL_FAILURE(try_members<T>(context, members, columns, op, trial));
        }
      }
    }
  }
}

struct TableRow {
  Index n;
  Index lda;
  Index ldb;
};

struct TableColumn {
  Index nrhs;
  Op op;
};

/// Integers from 1 to 10, in each part.
Matrix integers(Index rows, Index cols, Kind kind, Seed seed) {
  const Matrix values = uniform(rows, cols, kind, seed);
  const auto digit = [](double x) { return std::floor(9.999 * x + 6); };
  return rounded(
      {rows, cols, [&](Index i, Index j) { return Number(digit(values(i, j).real()), digit(values(i, j).imag())); }},
      kind);
}

template <Scalar T>
void try_table(Context& context, const std::vector<TableRow>& rows, const std::vector<TableColumn>& columns) {
  const auto norm_inf = [](const Matrix& a) { return norm1(with_op(a, Op::transpose)); };
  for (const auto [n, lda, ldb] : rows) {
    Factors factors = lapack_factors(integers(n, n, kind_of<T>, 1) + Matrix(n, n, -4.0) + 404.0 * identity(n));
    factors.lu = rounded(factors.lu, kind_of<T>);
    for (const auto [nrhs, op] : columns) {
      const Matrix b = integers(n, nrhs, kind_of<T>, 2);
      const Trial trial{.input = {.padding = lda - n}, .other = {.padding = ldb - n}, .in_place = true};
      const Results results = run_getrs<T>(context, {factors}, {b}, trial, {op});
      const Matrix expected = lapack_solution(factors, op, b);
      EXPECT_EQ(results.outcomes[0].info, info::good);
      EXPECT_LE(norm_inf(results.matrices[0] - expected), n * 2 * kind_of<T>.roundoff() * norm_inf(expected))
          << "n " << n << ", nrhs " << nrhs;
    }
  }
}

SHOAL_TYPED_TEST(Getrs, HipsolverTable) {
  try_table<T>(context, {{20, 20, 20}, {30, 50, 30}, {30, 30, 50}, {50, 60, 60}},
               {{10, Op::none}, {20, Op::transpose}, {30, Op::conjugate_transpose}});
}

const std::vector<TableColumn> large_columns{{100, Op::none},
                                             {150, Op::none},
                                             {200, Op::transpose},
                                             {524, Op::conjugate_transpose},
                                             {1000, Op::conjugate_transpose}};

SHOAL_TYPED_TEST(Getrs, HipsolverLargeTable) { try_table<T>(context, {{70, 70, 100}, {192, 192, 192}}, large_columns); }

// On the CPU, where these sizes all take the same path through BLAS, each row runs with one column.
SHOAL_TYPED_TEST(Getrs, HipsolverLargestTable) {
  const std::vector<TableRow> rows{{600, 700, 645}, {1000, 1000, 1000}, {1000, 2000, 2000}};
  if (context.device() == Device::gpu) return try_table<T>(context, rows, large_columns);
  for (std::size_t k = 0; k < rows.size(); ++k) try_table<T>(context, {rows[k]}, {large_columns[3 - k]});
}

SHOAL_TYPED_TEST(Getrs, SharedFactors) {
  for (const Index n : {5, 40, 180}) {
    for (Member member : zoo(n, kind_of<T>, kind_of<T>, 2, 4)) {
      const Factors factors = factors_of(member, kind_of<T>);
      const std::vector<Member> members(15, member);
      const std::vector<Matrix> b = right_hand_sides(members, n == 40 ? 3 : 1, kind_of<T>, 3);
      const Trial trial{.result = layouts().back(), .other = {Order::row}, .bare = true};
      const Results results = run_getrs<T>(context, {factors}, b, trial, {Op::conjugate_transpose});
      expect_solutions(members, b, results, kind_of<T>, trial, Op::conjugate_transpose);
    }
  }
}

SHOAL_TEST(Getrs, SharedFactorsWithPivotsOfTheirOwn) {
  const Matrix lu = from_rows({{2, 1}, {0.5, 4}});
  const Batch<double> factors(context, {lu});
  const Batch<std::int32_t> pivots(context, {as_column({1, 2}), as_column({2, 2})});
  const Batch<double> b(context, {from_rows({{3}, {5.5}}), from_rows({{5.5}, {3}})});
  const Reports<double> reports(context, 2, {.residual = true});
  getrs(context, factors.view(), pivots.vectors(), b.view(), b.view(), reports.view());
  EXPECT_EQ(b.read(), std::vector(2, Matrix(2, 1, 1.0)));
  EXPECT_EQ(info_of(reports.read()), (std::vector{0, 0}));
}

// The NaN meets only zeros, which a substitution may skip.
SHOAL_TYPED_TEST(Getrs, NaNInTheFactorsIsSeenWhateverTheRightHandSide) {
  for (const Index n : {4, 50, 200}) {
    Factors factors = lapack_factors(identity(n));
    factors.lu(n - 1, 0) = std::nan("");
    EXPECT_EQ(run_getrs<T>(context, {factors}, {Matrix(n, 1)}).outcomes[0].info, info::not_finite) << n;
  }
}

SHOAL_TYPED_TEST(Getrs, ImpossiblePivots) {
  for (const std::int32_t n : {6, 50, 200}) {
    const Factors good = lapack_factors(identity(n));
    for (const std::int32_t pivot : {2, 0, -5, n + 1, std::numeric_limits<std::int32_t>::max()}) {
      Factors bad = good;
      bad.pivots[2] = pivot;
      const auto call = [&] { return run_getrs<T>(context, {good, bad, good}, {Matrix(n, pivot == 2 ? 1 : 9, 1.0)}); };
      if (context.device() == Device::cpu) {
        EXPECT_EQ(status_of(call), Status::pivot_out_of_range);
        continue;
      }
      const Results results = call();
      EXPECT_EQ(results.info(), (std::vector{0, -1, 0})) << "n " << n << ", pivot " << pivot;
      EXPECT_TRUE(all_nan(results.matrices[1]));
    }
  }
}

SHOAL_TEST(Getrs, VeryManyRightHandSides) {
  try_members<double>(context, {{"uniform", uniform(3, 3, kind_of<double>, 4)}}, 600'000, Op::none, {.checked = false});
}

}  // namespace
}  // namespace shoal::test
