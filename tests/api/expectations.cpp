// The documented results of inverse, getrf, getrs and solve, recomputed.
#include <algorithm>
#include <cmath>

#include "api/calls.hpp"

namespace shoal::test {
namespace {

/// The sizes of rounding errors in one trial.
struct Accuracy {
  Index n;
  double u;  ///< of the arithmetic
  double v;  ///< of the results

  Accuracy(Index n, Kind kind, const Trial& trial) : n(n), u(kind.in(trial.precision).roundoff()), v(kind.roundoff()) {}
  [[nodiscard]] double backward() const { return 30 * static_cast<double>(n) * u; }
  [[nodiscard]] double threshold() const { return backward() + 2 * v; }
};

bool is_singular(const Member& member) { return member.info > 0 && member.info <= member.a.rows; }
bool has_no_solution(const Member& member) { return member.info == info::not_finite || is_singular(member); }

void for_each_result(const std::vector<Member>& members, const Results& results,
                     const std::function<void(Index, Index)>& verify) {
  const auto repeats = [&](Index b, Index first) {
    return same(results.matrices[b], results.matrices[first]) && same(results.outcomes[b], results.outcomes[first]) &&
           (results.pivots.empty() || results.pivots[b] == results.pivots[first]);
  };
  for_each_distinct(members, std::ssize(results.matrices), repeats, verify);
}

void expect_no_determinant(const Member& member, const Outcome& outcome) {
  if (is_singular(member)) {
    EXPECT_EQ(outcome.sign, Number(0));
    EXPECT_EQ(outcome.logabsdet, -std::numeric_limits<double>::infinity());
  } else {
    EXPECT_TRUE(std::isnan(outcome.sign.real()) && std::isnan(outcome.logabsdet));
  }
}

void expect_determinant(const Outcome& outcome, Slogdet expected, double tolerance) {
  EXPECT_LE(std::abs(outcome.sign - expected.sign), tolerance + 1e-12);
  EXPECT_NEAR(outcome.logabsdet, expected.logabsdet, tolerance + 1e-12 * std::abs(expected.logabsdet));
}

/// The reported residual is below its threshold, and no smaller than the true one but for rounding in double.
void expect_residual(const Trial& trial, const Outcome& outcome, double recomputed, double threshold, Index n) {
  EXPECT_LE(recomputed, threshold);
  if (!trial.checked) return;
  EXPECT_LE(outcome.residual, threshold);
  EXPECT_GE(outcome.residual, 0.9 * recomputed - static_cast<double>(n + 2) * 0x1p-52);
}

/// Where rcond is within `slack` of u, either verdict is right.
void expect_verdict(const Outcome& outcome, double rcond, const Accuracy& accuracy, double slack) {
  if (!std::isnan(outcome.rcond)) {
    EXPECT_EQ(outcome.info, outcome.rcond < accuracy.u ? accuracy.n + 1 : 0) << "rcond " << outcome.rcond;
  }
  const bool may_be_good = rcond * slack > accuracy.u;
  const bool may_be_flagged = rcond < accuracy.u * slack;
  EXPECT_TRUE((outcome.info == 0 && may_be_good) || (outcome.info == accuracy.n + 1 && may_be_flagged))
      << "info " << outcome.info << ", true rcond " << rcond << ", residual " << outcome.residual;
}

void expect_inverse(const Member& member, const Matrix& x, const Outcome& outcome, Kind kind, const Trial& trial) {
  const Matrix& a = member.a;
  if (has_no_solution(member)) {
    EXPECT_EQ(outcome.info, member.info);
    EXPECT_TRUE(all_nan(x));
    if (trial.bare) return;
    expect_no_determinant(member, outcome);
    EXPECT_TRUE(is_singular(member) ? outcome.rcond == 0 : std::isnan(outcome.rcond)) << outcome.rcond;
    return;
  }
  const Accuracy accuracy(a.rows, kind, trial);
  const int exponent = largest_exponent(a);
  const double cond = a.rows == 0 ? 1 : norm1(scaled(a, -exponent)) * norm1(scaled(x, exponent));
  expect_verdict(outcome, 1 / cond, accuracy, 1.01);
  if (member.info != info::good) {
    EXPECT_EQ(outcome.info, member.info);
  }
  const double left = inverse_residual(x, a);
  const bool needs_both = left > accuracy.threshold() / 2 || outcome.residual < 0.9 * left;
  expect_residual(trial, outcome, needs_both ? std::min(left, inverse_residual(a, x)) : left, accuracy.threshold(),
                  a.rows);
  if (trial.bare) return;
  EXPECT_NEAR(outcome.rcond * cond, 1, 1e-3);
  expect_determinant(outcome, slogdet(a), accuracy.backward() * cond);
}

/// Each multiplier is at most 1 in the size |re| + |im| of the elements that it is the quotient of.
void expect_partial_pivoting(const Factors& factors, Kind kind) {
  const Index n = factors.lu.rows;
  double largest = 0;
  for (Index k = 0; k < n; ++k) {
    ASSERT_TRUE(factors.pivots[k] > k && factors.pivots[k] <= n) << "pivot " << k + 1 << " is " << factors.pivots[k];
    for (Index i = k + 1; i < n; ++i) largest = std::max(largest, std::norm(factors.lu(i, k)));
  }
  EXPECT_LE(largest, (kind.complex ? 2 : 1) * 1.001);
}

void expect_lu(const Member& member, const Factors& factors, const Outcome& outcome, Kind kind, const Trial& trial) {
  const Accuracy accuracy(member.a.rows, kind, trial);
  const double threshold = 30 * static_cast<double>(accuracy.n) * std::max(accuracy.u, accuracy.v);
  EXPECT_EQ(outcome.info, has_no_solution(member) ? member.info : info::good) << "residual " << outcome.residual;
  if (has_no_solution(member) && !trial.bare) expect_no_determinant(member, outcome);
  if (member.info == info::not_finite) {
    EXPECT_TRUE(all_nan(factors.lu));
    for (Index k = 0; k < accuracy.n; ++k) ASSERT_EQ(factors.pivots[k], k + 1);
    return;
  }
  ASSERT_NO_FATAL_FAILURE(expect_partial_pivoting(factors, kind));
  expect_residual(trial, outcome, factor_residual(member.a, factors), threshold, accuracy.n);
  if (!is_singular(member) && !trial.bare) expect_determinant(outcome, slogdet(factors), threshold);
}

void expect_solution(const Member& member, const Matrix& b, const Matrix& x, const Outcome& outcome, Kind kind,
                     const Trial& trial, Op op) {
  if (has_no_solution(member) || !all_finite(b)) {
    EXPECT_EQ(outcome.info, all_finite(b) ? member.info : info::not_finite);
    EXPECT_TRUE(all_nan(x));
    if (is_singular(member) && !trial.bare) {
      EXPECT_EQ(outcome.rcond, 0);
    }
    return;
  }
  const Accuracy accuracy(member.a.rows, kind, trial);
  expect_residual(trial, outcome, solve_residual(with_op(member.a, op), x, b), accuracy.threshold(), accuracy.n);
  if (trial.bare) {
    EXPECT_EQ(outcome.info, info::good) << "residual " << outcome.residual;
    return;
  }
  constexpr double slack = 10;  // LAPACK's tests allow an estimate 30
  const double rcond = 1 / condition(member.a);
  expect_verdict(outcome, rcond, accuracy, slack);
  const double excess = std::max(outcome.rcond, accuracy.u) / std::max(rcond, accuracy.u);
  EXPECT_LE(excess, slack);
  EXPECT_GE(excess, 0.999 - accuracy.backward() / rcond);
}

}  // namespace

void expect_inverses(const std::vector<Member>& members, const Results& results, Kind kind, const Trial& trial, Op op) {
  for_each_result(members, results, [&](Index b, Index member) {
    expect_inverse(members[member], with_op(results.matrices[b], op), results.outcomes[b], kind, trial);
  });
}

void expect_factors(const std::vector<Member>& members, const Results& results, Kind kind, const Trial& trial) {
  for_each_result(members, results, [&](Index b, Index member) {
    expect_lu(members[member], {results.matrices[b], as_pivots(results.pivots[b])}, results.outcomes[b], kind, trial);
  });
}

void expect_solutions(const std::vector<Member>& members, const std::vector<Matrix>& b, const Results& results,
                      Kind kind, const Trial& trial, Op op) {
  for_each_result(members, results, [&](Index which, Index member) {
    expect_solution(members[member], b[member], results.matrices[which], results.outcomes[which], kind, trial, op);
  });
}

}  // namespace shoal::test
