// Runs one operation on test matrices as a trial describes, and judges all that it writes.
#pragma once

#include <optional>
#include <vector>

#include "support/backends.hpp"
#include "support/reference.hpp"
#include "support/trials.hpp"

namespace shoal::test {

struct Results {
  std::vector<Matrix> matrices;
  std::vector<Outcome> outcomes;
  std::vector<Matrix> pivots = {};

  [[nodiscard]] std::vector<std::int32_t> info() const { return info_of(outcomes); }
};

/// What a trial leaves open.
struct Extras {
  Op op = Op::none;  ///< for an inverse, Op::transpose asks for the transposed result
  std::optional<double> threshold = {};
};

/// Each of these also expects the inputs to stay intact. A single input is shared.
template <Scalar T>
Results run_inverse(Context& context, const std::vector<Matrix>& a, const Trial& trial = {}, Extras extras = {});
template <Scalar T>
Results run_getrf(Context& context, const std::vector<Matrix>& a, const Trial& trial = {}, Extras extras = {});
template <Scalar T>
Results run_solve(Context& context, const std::vector<Matrix>& a, const std::vector<Matrix>& b, const Trial& trial = {},
                  Extras extras = {});
template <Scalar T>
Results run_getrs(Context& context, const std::vector<Factors>& factors, const std::vector<Matrix>& b,
                  const Trial& trial = {}, Extras extras = {});

/// The op and the number of right-hand sides that go with a trial's seed.
Op op_of(const Trial& trial);
Index columns_of(const Trial& trial);

/// One for each member, with a zero column in the first and an Inf in the thirteenth.
std::vector<Matrix> right_hand_sides(const std::vector<Member>& members, Index columns, Kind kind, Seed seed);

void expect_inverses(const std::vector<Member>& members, const Results& results, Kind kind, const Trial& trial,
                     Op op = Op::none);
void expect_factors(const std::vector<Member>& members, const Results& results, Kind kind, const Trial& trial);

/// `members` and `b` have one entry each per distinct system. Only solve has an rcond, unless the trial is bare.
void expect_solutions(const std::vector<Member>& members, const std::vector<Matrix>& b, const Results& results,
                      Kind kind, const Trial& trial, Op op);

}  // namespace shoal::test
