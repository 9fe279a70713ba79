#include "shoal/getrf.hpp"

#include "api/arguments.hpp"
#include "api/precision.hpp"
#include "core/instantiate.hpp"
#include "portable/backend.hpp"
#include "portable/report.hpp"
#include "portable/residual.hpp"

namespace shoal {
namespace {

template <Scalar T>
void factor(Engine& engine, GetrfProblem<T> problem, Precision precision) {
  problem.report.residual = nullptr;
  if (!converts<T>(precision)) return run_on(engine, problem);
  using C = OtherPrecision<T>;
  const auto& [a, lu, pivots, report] = problem;
  const Scaled<C> copy = scaled_copy<C>(engine, a);
  const Matrices<C> result = allocate_like<C>(engine, lu);
  run_on(engine, GetrfProblem<C>{copy.view, result.view, pivots, report_as<C>(report)});
  convert_result(engine, result.input(), lu, report.info, copy.shift.upper_triangle());
  shift_logabsdet(engine, report.logabsdet, lu.count, lu.rows, copy.shift);
}

}  // namespace

template <Scalar T>
void getrf(Context& context, Input<T> a, MatrixBatch<T> lu, VectorBatch<std::int32_t> pivots, const Report<T>& report,
           const GetrfOptions& options) {
  const Report<T> wanted{
      .info = report.info, .sign = report.sign, .logabsdet = report.logabsdet, .residual = report.residual};
  const Arguments check(context, "getrf");
  check.option(options.precision);
  check.limit("threshold", options.threshold);
  check.output({"LU", lu}, lu.count);
  check.output({"pivots", pivots}, lu.count);
  check.input({"A", a}, lu.count);
  check.square({"A", a});
  check.shape({"LU", lu}, a.rows, a.cols);
  check.shape({"pivots", pivots}, a.rows, 1);
  check.apart_or_same({"LU", lu}, {"A", a});
  check.apart({"pivots", pivots}, {{"A", a}, {"LU", lu}});
  check.report(wanted, lu.count);

  Engine& engine = context.engine();
  if (lu.count == 0 || lu.rows == 0) return report_empty(engine, wanted, lu.count);
  a = distinct(a);
  if (report.residual == nullptr && !converts<T>(options.precision)) {
    return run_on(engine, GetrfProblem<T>{a, lu, pivots, wanted});
  }

  const Check test{options.threshold.value_or(getrf_threshold<T>(lu.rows, options.precision)), report.residual,
                   report.info};
  constexpr Index copies = 4;
  engine.for_each_part(lu.count, copies * matrix_bytes<Wide<T>>(lu), 0, [&](Index first, Index size) {
    GetrfProblem<T> part{a.slice(first, size), lu.slice(first, size), pivots.slice(first, size), wanted.from(first)};
    if (report.residual == nullptr) return factor(engine, part, options.precision);
    const Matrices<const T> original = preserved(engine, part.a, part.lu);
    factor(engine, part, options.precision);
    check_factors<T>(engine, original.view, part.lu, part.pivots, test.from(first));
  });
}

template <Scalar T>
double getrf_threshold(Index n, Precision precision) {
  return residual_allowance * static_cast<double>(n) * std::max(roundoff<T>(precision), unit_roundoff<T>);
}

#define SHOAL_GETRF(T) \
  void getrf(Context&, Input<T>, MatrixBatch<T>, VectorBatch<std::int32_t>, const Report<T>&, const GetrfOptions&)
#define SHOAL_GETRF_THRESHOLD(T) double getrf_threshold<T>(Index, Precision)
SHOAL_INSTANTIATE(SHOAL_GETRF);
SHOAL_INSTANTIATE(SHOAL_GETRF_THRESHOLD);

}  // namespace shoal
