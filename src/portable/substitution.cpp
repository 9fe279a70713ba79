#include "portable/substitution.hpp"

#include "core/instantiate.hpp"
#include "core/verdict.hpp"
#include "core/workspace.hpp"
#include "portable/backend.hpp"
#include "portable/traverse.hpp"

namespace shoal {
namespace {

/// Flags each B that is not finite and leaves zeros in its place, since it would spoil the merged problem.
template <class T>
void gather(Engine& engine, MatrixBatch<const T> b, MatrixBatch<T> merged, std::int32_t* info) {
  for_each_matrix(engine, merged, [=] SHOAL_PORTABLE(Team team, Index m) {
    const bool finite = all_finite(team, b, m);
    const MatrixRef<const T> from = matrix_of(b, m);
    const MatrixRef<T> to = matrix_of(merged, m);
    for_each_element(team, merged, [&](Index i, Index j) { to.set(i, j, finite ? from(i, j) : Value<T>(0)); });
    if (team.rank == 0) info[m] = finite ? info::good : info::not_finite;
  });
}

template <class T>
void scatter(Engine& engine, MatrixBatch<const T> merged, const std::int32_t* merged_info, MatrixBatch<T> x,
             std::int32_t* info) {
  for_each_matrix(engine, x, [=] SHOAL_PORTABLE(Team team, Index m) {
    const Findings findings{info[m] != info::not_finite && *merged_info != info::not_finite,
                            *merged_info > 0 ? *merged_info : 0, false, all_finite(team, merged, m)};
    const std::int32_t code = verdict(findings, x.rows);
    const MatrixRef<const T> from = matrix_of(merged, m);
    const MatrixRef<T> to = matrix_of(x, m);
    for_each_element(team, x, [&](Index i, Index j) {
      to.set(i, j, has_result(code, x.rows) ? from(i, j) : not_a_number<Value<T>>());
    });
    team.sync();
    if (team.rank == 0) info[m] = code;
  });
}

}  // namespace

template <Scalar T>
void substitute(Engine& engine, const GetrsProblem<T>& problem) {
  if (!merges(problem)) return run_on(engine, problem);
  const auto& [op, lu, pivots, b, x, info] = problem;
  const Matrices<T> merged = allocate_matrices<T>(engine, x.rows, x.cols, x.count);
  const Buffer<std::int32_t> merged_info = engine.allocate<std::int32_t>(1);
  const MatrixBatch<T> wide = side_by_side(merged.view);
  gather(engine, b, merged.view, info);
  run_on(engine, GetrsProblem<T>{op, lu, pivots, wide, wide, merged_info.get()});
  scatter(engine, merged.input(), merged_info.get(), x, info);
}

void merge_reports(Engine& engine, FactorReport factors, Index count, Index n, std::int32_t* info, double* rcond) {
  for_each_team(engine, count, 1, [=] SHOAL_PORTABLE(Team /*team*/, Index b) {
    const Index which = factors.info.count == 1 ? 0 : b;
    // getrs takes factors that overflowed for bad input.
    if (factors.info.data[which] == info::failed_check) info[b] = info::failed_check;
    if (factors.rcond == nullptr) return;
    rcond[b] = factors.rcond[which];
    if (has_result(info[b], n) && rcond[b] < factors.least_rcond) info[b] = static_cast<std::int32_t>(n + 1);
  });
}

#define SHOAL_SUBSTITUTE(T) void substitute(Engine&, const GetrsProblem<T>&)
SHOAL_INSTANTIATE(SHOAL_SUBSTITUTE);

}  // namespace shoal
