#include "api/calls.hpp"

#include <algorithm>

#include "core/instantiate.hpp"
#include "shoal/getrf.hpp"
#include "shoal/inverse.hpp"
#include "shoal/solve.hpp"

namespace shoal::test {
namespace {

/// An input, and the result that goes beside it or over it.
template <Scalar T>
class Transformed {
 public:
  Transformed(Context& context, const std::vector<Matrix>& input, Layout layout, const Trial& trial, Index count)
      : input_(context, input, layout, input.size() == 1 && !trial.in_place ? 1 : count) {
    if (!trial.in_place) result_.emplace(context, input[0].rows, input[0].cols, count, trial.result);
  }

  [[nodiscard]] MatrixBatch<T> input() const { return input_.view(); }
  [[nodiscard]] MatrixBatch<T> result() const { return result_ ? result_->view() : input(); }

  [[nodiscard]] std::vector<Matrix> read() const {
    if (!result_) return input_.read();
    input_.expect_intact();
    return result_->read();
  }

 private:
  Batch<T> input_;
  std::optional<Batch<T>> result_;
};

Index batch_size(const Trial& trial, std::size_t first, std::size_t second = 0) {
  return trial.count > 0 ? trial.count : static_cast<Index>(std::max(first, second));
}

}  // namespace

template <Scalar T>
Results run_inverse(Context& context, const std::vector<Matrix>& a, const Trial& trial, Extras extras) {
  const Index count = batch_size(trial, a.size());
  const Transformed<T> x(context, a, trial.input, trial, count);
  const Reports<T> reports(context, count, {!trial.bare, !trial.bare, trial.checked});
  inverse(context, x.input(), x.result(), reports.view(), {trial.precision, extras.op != Op::none, extras.threshold});
  return {x.read(), reports.read()};
}

template <Scalar T>
Results run_getrf(Context& context, const std::vector<Matrix>& a, const Trial& trial, Extras extras) {
  const Index count = batch_size(trial, a.size());
  const Transformed<T> lu(context, a, trial.input, trial, count);
  const Batch<std::int32_t> pivots(context, a[0].rows, 1, count, {.gap = trial.other.gap});
  const Reports<T> reports(context, count, {.determinant = !trial.bare, .residual = trial.checked});
  getrf(context, lu.input(), lu.result(), pivots.vectors(), reports.view(), {trial.precision, extras.threshold});
  return {lu.read(), reports.read(), pivots.read()};
}

template <Scalar T>
Results run_solve(Context& context, const std::vector<Matrix>& a, const std::vector<Matrix>& b, const Trial& trial,
                  Extras extras) {
  const Index count = batch_size(trial, a.size(), b.size());
  const Batch<T> matrices(context, a, trial.input, a.size() == 1 ? 1 : count);
  const Transformed<T> x(context, b, trial.other, trial, count);
  const Reports<T> reports(context, count, {.rcond = !trial.bare, .residual = trial.checked});
  solve(context, matrices.view(), x.input(), x.result(), reports.view(),
        {extras.op, trial.precision, extras.threshold});
  matrices.expect_intact();
  return {x.read(), reports.read()};
}

template <Scalar T>
Results run_getrs(Context& context, const std::vector<Factors>& factors, const std::vector<Matrix>& b,
                  const Trial& trial, Extras extras) {
  const Index count = batch_size(trial, factors.size(), b.size());
  const Index distinct = factors.size() == 1 ? 1 : count;
  std::vector<Matrix> matrices;
  std::vector<Matrix> columns;
  for (const Factors& one : factors) {
    matrices.push_back(one.lu);
    columns.push_back(as_column(one.pivots));
  }
  const Batch<T> lu(context, matrices, trial.input, distinct);
  const Batch<std::int32_t> pivots(context, columns, {.gap = trial.result.gap}, distinct);
  const Transformed<T> x(context, b, trial.other, trial, count);
  const Reports<T> reports(context, count, {.residual = trial.checked});
  getrs(context, lu.view(), pivots.vectors(), x.input(), x.result(), reports.view(),
        {extras.op, trial.precision, extras.threshold});
  lu.expect_intact();
  pivots.expect_intact();
  return {x.read(), reports.read()};
}

Op op_of(const Trial& trial) {
  return trial.pick<Op>(20, {Op::none, Op::none, Op::transpose, Op::conjugate_transpose});
}

Index columns_of(const Trial& trial) {
  return trial.pick<Index>(21, {1, 1, 1, 2, 3, 5, 8, 16, 17, 37, trial.n, trial.n, trial.n + 3});
}

std::vector<Matrix> right_hand_sides(const std::vector<Member>& members, Index columns, Kind kind, Seed seed) {
  std::vector<Matrix> b;
  for (const Member& member : members) {
    // Half of the matrix's exponent keeps the solution in range.
    const Matrix values = uniform(member.a.rows, columns, kind, seed + b.size() + 100);
    b.push_back(rounded(scaled(values, largest_exponent(member.a) / 2), kind));
  }
  if (columns > 1) std::fill_n(b[0].values.begin(), b[0].rows, 0);
  if (b.size() > 12 && !b[12].values.empty()) b[12].values.back() = std::numeric_limits<double>::infinity();
  return b;
}

using Matrices = const std::vector<Matrix>&;
#define SHOAL_INVERSE(T) Results run_inverse<T>(Context&, Matrices, const Trial&, Extras)
#define SHOAL_GETRF(T) Results run_getrf<T>(Context&, Matrices, const Trial&, Extras)
#define SHOAL_SOLVE(T) Results run_solve<T>(Context&, Matrices, Matrices, const Trial&, Extras)
#define SHOAL_GETRS(T) Results run_getrs<T>(Context&, const std::vector<Factors>&, Matrices, const Trial&, Extras)
SHOAL_INSTANTIATE(SHOAL_INVERSE);
SHOAL_INSTANTIATE(SHOAL_GETRF);
SHOAL_INSTANTIATE(SHOAL_SOLVE);
SHOAL_INSTANTIATE(SHOAL_GETRS);

}  // namespace shoal::test
