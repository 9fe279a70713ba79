#include "shoal/inverse.hpp"

#include "api/arguments.hpp"
#include "api/precision.hpp"
#include "core/instantiate.hpp"
#include "portable/backend.hpp"
#include "portable/report.hpp"
#include "portable/residual.hpp"

namespace shoal {
namespace {

/// Single-precision arithmetic on double data, the one mix that the back ends do not have.
template <Scalar T>
bool narrows(Precision precision) {
  return std::is_same_v<T, Wide<T>> && precision == Precision::float32;
}

template <Scalar T>
void invert(Engine& engine, MatrixBatch<const T> a, MatrixBatch<T> x, Report<T> report, Precision precision) {
  report.residual = nullptr;
  if (!narrows<T>(precision)) {
    return run_on(engine, InverseProblem<T>{a, x, report, roundoff<T>(precision) == unit_roundoff<double>});
  }
  using C = OtherPrecision<T>;
  const Scaled<C> narrow = scaled_copy<C>(engine, a);
  const Matrices<C> result = allocate_like<C>(engine, x);
  run_on(engine, InverseProblem<C>{narrow.view, result.view, report_as<C>(report), false});
  convert_result(engine, result.input(), x, report.info, -narrow.shift);
  shift_logabsdet(engine, report.logabsdet, x.count, x.rows, narrow.shift);
}

}  // namespace

template <Scalar T>
void inverse(Context& context, Input<T> a, MatrixBatch<T> x, const Report<T>& report, const InverseOptions& options) {
  const Report<T> wanted{report.info, report.sign, report.logabsdet, report.rcond, report.residual};
  const Arguments check(context, "inverse");
  check.option(options.precision);
  check.limit("threshold", options.threshold);
  check.output({"X", x}, x.count);
  check.input({"A", a}, x.count);
  check.square({"A", a});
  check.shape({"X", x}, a.rows, a.cols);
  check.apart_or_same({"X", x}, {"A", a});
  check.report(wanted, x.count);

  Engine& engine = context.engine();
  if (x.count == 0 || x.rows == 0) return report_empty(engine, wanted, x.count);
  a = distinct(a);
  if (options.transpose) x = x.transposed();
  if (report.residual == nullptr && !narrows<T>(options.precision))
    return invert(engine, a, x, wanted, options.precision);

  const Check test{options.threshold.value_or(inverse_threshold<T>(x.rows, options.precision)), report.residual,
                   report.info};
  constexpr Index copies = std::is_same_v<T, Wide<T>> ? 2 : 4;
  engine.for_each_part(x.count, copies * matrix_bytes<Wide<T>>(x), 0, [&](Index first, Index size) {
    const MatrixBatch<T> part = x.slice(first, size);
    if (report.residual == nullptr)
      return invert(engine, a.slice(first, size), part, wanted.from(first), options.precision);
    const Matrices<const T> original = preserved(engine, a.slice(first, size), part);
    invert(engine, original.view, part, wanted.from(first), options.precision);
    check_inverse<T>(engine, original.view, part, test.from(first));
  });
}

template <Scalar T>
double inverse_threshold(Index n, Precision precision) {
  return residual_allowance * static_cast<double>(n) * roundoff<T>(precision) + 2 * unit_roundoff<T>;
}

#define SHOAL_INVERSE(T) void inverse(Context&, Input<T>, MatrixBatch<T>, const Report<T>&, const InverseOptions&)
#define SHOAL_INVERSE_THRESHOLD(T) double inverse_threshold<T>(Index, Precision)
SHOAL_INSTANTIATE(SHOAL_INVERSE);
SHOAL_INSTANTIATE(SHOAL_INVERSE_THRESHOLD);

}  // namespace shoal
