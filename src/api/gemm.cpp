#include "shoal/gemm.hpp"

#include "api/arguments.hpp"
#include "api/precision.hpp"
#include "core/instantiate.hpp"
#include "portable/backend.hpp"
#include "portable/product.hpp"
#include "portable/report.hpp"

namespace shoal {
namespace {

template <Scalar T>
void multiply(Engine& engine, const GemmProblem<T>& problem, bool converted, std::int32_t* info) {
  if (info != nullptr) flag_before_product(engine, problem, info);
  if (converted) {
    multiply_converted(engine, problem, info);
  } else {
    run_on(engine, problem);
  }
  if (info != nullptr) flag_after_product(engine, problem, info);
}

template <Scalar T>
MatrixBatch<const T> with_op(MatrixBatch<const T> view, Op op) {
  return op == Op::none ? view : view.transposed();
}

}  // namespace

template <Scalar T>
void gemm(Context& context, Input<T> a, Input<T> b, MatrixBatch<T> c, const GemmOptions<T>& options,
          std::int32_t* info) {
  const Arguments check(context, "gemm");
  check.option(options.op_a);
  check.option(options.op_b);
  check.option(options.precision);
  check.output({"C", c}, c.count);
  check.input({"A", a}, c.count);
  check.input({"B", b}, c.count);
  a = with_op(a, options.op_a);
  b = with_op(b, options.op_b);
  check.shape({"op(B)", b}, a.cols, b.cols);
  check.shape({"C", c}, a.rows, b.cols);
  check.apart({"C", c}, {{"A", a}, {"B", b}});
  check.optional_array("info", info, c.count);

  Engine& engine = context.engine();
  if (c.count == 0 || c.rows == 0 || c.cols == 0) return report_empty<T>(engine, {info}, c.count);
  const Index inner = options.alpha == T(0) ? 0 : a.cols;  // as in BLAS, A and B are then not read
  const GemmProblem<T> whole{distinct(a).block(0, 0, c.rows, inner),
                             distinct(b).block(0, 0, inner, c.cols),
                             c,
                             options.alpha,
                             options.beta,
                             is_complex<T> && options.op_a == Op::conjugate_transpose,
                             is_complex<T> && options.op_b == Op::conjugate_transpose};
  if (!converts<T>(options.precision) || inner == 0) return multiply(engine, whole, false, info);

  Index own_bytes = matrix_bytes<OtherPrecision<T>>(c);
  Index shared_bytes = 0;
  for (const auto& input : {a, b})
    (input.shared() ? shared_bytes : own_bytes) += matrix_bytes<OtherPrecision<T>>(input);
  engine.for_each_part(c.count, own_bytes, shared_bytes, [&](Index first, Index size) {
    GemmProblem<T> part = whole;
    part.a = whole.a.slice(first, size);
    part.b = whole.b.slice(first, size);
    part.c = c.slice(first, size);
    multiply(engine, part, true, info == nullptr ? nullptr : info + first);
  });
}

#define SHOAL_GEMM(T) void gemm(Context&, Input<T>, Input<T>, MatrixBatch<T>, const GemmOptions<T>&, std::int32_t*)
SHOAL_INSTANTIATE(SHOAL_GEMM);

}  // namespace shoal
