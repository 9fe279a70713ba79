// The checks measure results that are wrong on purpose, and must find the documented values.
#include "portable/residual.hpp"

#include "support/backends.hpp"
#include "support/reference.hpp"
#include "support/trials.hpp"

namespace shoal::test {
namespace {

constexpr double threshold = 1e-7;

/// Calls `measure` on one good matrix, and expects it to fail with this residual.
void expect_failure(Context& context, double expected, const std::function<void(Check)>& measure) {
  const Batch<std::int32_t> info(context, {as_column({info::good})});
  const Batch<double> residual(context, 1, 1, 1);
  measure({threshold * expected, residual.data(), info.data()});
  EXPECT_NEAR(residual.read()[0](0, 0).real() / expected, 1, 1e-6);
  EXPECT_EQ(as_pivots(info.read()[0])[0], info::failed_check);
}

Matrix spoiled(Matrix a, Kind kind) {
  a.values.back() *= 1.5;
  return rounded(a, kind);
}

/// Sizes for each size of team and beyond shared memory, in both orders, with elements near 1 and near both ends of the
/// range.
void for_each_case(Kind kind, const std::function<void(const Matrix&, int, Layout)>& run) {
  for (const Index n : {1, 2, 5, 13, 22, 33, 70, 121}) {
    for (const int end : {-1, 0, 1}) {
      for (const Layout layout : {layouts()[3], layouts()[6]}) {
        SCOPED_TRACE(testing::Message() << "n " << n << ", end " << end << ", " << layout);
        run(conditioned(n, 3, kind, 1), end * (kind.max_exponent() - 20), layout);
      }
    }
  }
}

SHOAL_TYPED_TEST(ResidualQuick, OfAnInverse) {
  for_each_case(kind_of<T>, [&](const Matrix& near_one, int exponent, Layout layout) {
    const Matrix a = rounded(scaled(near_one, exponent), kind_of<T>);
    const Matrix x =
        spoiled(scaled(lapack_solution(lapack_factors(near_one), Op::none, identity(a.rows)), -exponent), kind_of<T>);
    const Batch<T> input(context, {a}, layout);
    const Batch<T> result(context, {x});
    expect_failure(context, std::min(inverse_residual(x, a), inverse_residual(a, x)),
                   [&](Check check) { check_inverse<T>(context.engine(), input.view(), result.view(), check); });
  });
}

SHOAL_TYPED_TEST(ResidualQuick, OfFactors) {
  for_each_case(kind_of<T>, [&](const Matrix& near_one, int exponent, Layout layout) {
    const Matrix a = rounded(scaled(near_one, exponent), kind_of<T>);
    Factors factors = lapack_factors(a);
    factors.lu = spoiled(factors.lu, kind_of<T>);
    const Batch<T> input(context, {a});
    const Batch<T> lu(context, {factors.lu}, layout);
    const Batch<std::int32_t> pivots(context, {as_column(factors.pivots)});
    expect_failure(context, factor_residual(a, factors), [&](Check check) {
      check_factors<T>(context.engine(), input.view(), lu.view(), pivots.vectors(), check);
    });
  });
}

SHOAL_TYPED_TEST(ResidualQuick, OfTheWorstColumn) {
  for_each_case(kind_of<T>, [&](const Matrix& near_one, int exponent, Layout layout) {
    const Matrix a = rounded(scaled(near_one, exponent), kind_of<T>);
    const Matrix values = uniform(a.rows, 3, kind_of<T>, 2);
    // The wrong column is far smaller than the others.
    const Matrix exact(a.rows, 3,
                       [&](Index i, Index j) { return values(i, j) * std::ldexp(j == 2 ? 1e-9 : 1, -exponent / 2); });
    const Matrix b = rounded(with_op(a, Op::conjugate_transpose) * exact, kind_of<T>);
    const Matrix x = spoiled(exact, kind_of<T>);
    const Batch<T> matrix(context, {a}, layout);
    const Batch<T> right(context, {b});
    const Batch<T> solution(context, {x}, layout);
    Engine& engine = context.engine();
    const SolutionCheck<T> measure(engine, scaled_copy<Wide<T>, T>(engine, matrix.view()), Op::conjugate_transpose);
    expect_failure(context, solve_residual(with_op(a, Op::conjugate_transpose), x, b),
                   [&](Check check) { measure(right.view(), solution.view(), check); });
  });
}

}  // namespace
}  // namespace shoal::test
