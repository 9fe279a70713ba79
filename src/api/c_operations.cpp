// shoal.h: the batch operations.
#include "api/c_bridge.hpp"
#include "shoal/compare.hpp"
#include "shoal/eigh.hpp"
#include "shoal/gemm.hpp"
#include "shoal/getrf.hpp"
#include "shoal/inverse.hpp"
#include "shoal/solve.hpp"

namespace shoal::c {
namespace {

static_assert(SHOAL_OP_CONJUGATE_TRANSPOSE == static_cast<int>(Op::conjugate_transpose) &&
              SHOAL_PRECISION_DOUBLE == static_cast<int>(Precision::float64) &&
              SHOAL_TRIANGLE_UPPER == static_cast<int>(Triangle::upper));

/// The arguments of one call on matrices of type T.
template <Scalar T>
struct Typed {
  Context& context;
  std::int32_t type;
  shoal_options options;

  [[nodiscard]] MatrixBatch<T> matrices(const shoal_matrices* m, const char* name) const {
    return view_of<T>(m, name, type);
  }
  [[nodiscard]] VectorBatch<std::int32_t> pivots(const shoal_vectors* v) const {
    return vectors<std::int32_t>(v, "pivots");
  }
  [[nodiscard]] VectorBatch<Real<T>> values(const shoal_vectors* v) const { return vectors<Real<T>>(v, "w"); }

  [[nodiscard]] Report<T> report(const shoal_report* arrays) const {
    const shoal_report& r = required(arrays, "report");
    return {r.info, static_cast<Wide<T>*>(r.sign), r.logabsdet, r.rcond, r.residual, r.orthogonality};
  }

  [[nodiscard]] Op op() const { return static_cast<Op>(options.op); }
  [[nodiscard]] Precision precision() const { return static_cast<Precision>(options.precision); }
  [[nodiscard]] std::optional<double> threshold() const {
    return options.threshold == 0 ? std::nullopt : std::optional(options.threshold);
  }
  [[nodiscard]] SolveOptions solve_options() const { return {op(), precision(), threshold()}; }
  [[nodiscard]] EigenOptions eigen_options() const {
    refuse_ops_beyond(Op::none);
    return {static_cast<Triangle>(options.triangle), precision(), threshold()};
  }

  /// One struct serves all operations, and an op that one of them lacks must not pass unnoticed.
  void refuse_ops_beyond(Op last) const {
    if (options.op < 0 || options.op > static_cast<int>(last)) {
      throw Error(Status::unknown_option, std::to_string(options.op) + " is no op that this operation takes");
    }
  }

 private:
  template <class E>
  static VectorBatch<E> vectors(const shoal_vectors* vectors, const char* name) {
    const shoal_vectors& v = required(vectors, name);
    return {static_cast<E*>(const_cast<void*>(v.data)), v.size, v.count, v.stride};
  }
};

/// Calls operation(Typed<T>) for the type of the first matrices.
template <class Operation>
shoal_status dispatch(shoal_context* handle, const shoal_matrices* first, const shoal_options* options,
                      Operation operation) {
  return guarded([&] {
    Context& context = context_of(handle);
    with_scalar(required(first, "the first operand").type, [&]<class T>(T) {
      operation(Typed<T>{context, first->type, or_default(options)});
    });
  });
}

}  // namespace

extern "C" {

shoal_status shoal_inverse(shoal_context* context, const shoal_matrices* a, const shoal_matrices* x,
                           const shoal_report* report, const shoal_options* options) {
  return dispatch(context, a, options, [&](auto call) {
    call.refuse_ops_beyond(Op::transpose);
    const Precision precision = call.precision() == Precision::data ? InverseOptions().precision : call.precision();
    inverse(call.context, call.matrices(a, "a"), call.matrices(x, "x"), call.report(report),
            {precision, call.op() == Op::transpose, call.threshold()});
  });
}

shoal_status shoal_getrf(shoal_context* context, const shoal_matrices* a, const shoal_matrices* lu,
                         const shoal_vectors* pivots, const shoal_report* report, const shoal_options* options) {
  return dispatch(context, a, options, [&](auto call) {
    call.refuse_ops_beyond(Op::none);
    getrf(call.context, call.matrices(a, "a"), call.matrices(lu, "lu"), call.pivots(pivots), call.report(report),
          {call.precision(), call.threshold()});
  });
}

shoal_status shoal_getrs(shoal_context* context, const shoal_matrices* lu, const shoal_vectors* pivots,
                         const shoal_matrices* b, const shoal_matrices* x, const shoal_report* report,
                         const shoal_options* options) {
  return dispatch(context, lu, options, [&](auto call) {
    getrs(call.context, call.matrices(lu, "lu"), call.pivots(pivots), call.matrices(b, "b"), call.matrices(x, "x"),
          call.report(report), call.solve_options());
  });
}

shoal_status shoal_solve(shoal_context* context, const shoal_matrices* a, const shoal_matrices* b,
                         const shoal_matrices* x, const shoal_report* report, const shoal_options* options) {
  return dispatch(context, a, options, [&](auto call) {
    solve(call.context, call.matrices(a, "a"), call.matrices(b, "b"), call.matrices(x, "x"), call.report(report),
          call.solve_options());
  });
}

shoal_status shoal_gemm(shoal_context* context, const void* alpha, const shoal_matrices* a, const shoal_matrices* b,
                        const void* beta, const shoal_matrices* c, int32_t* info, const shoal_options* options) {
  return dispatch(context, a, options, [&]<class T>(Typed<T> call) {
    gemm(call.context, call.matrices(a, "a"), call.matrices(b, "b"), call.matrices(c, "c"),
         {call.op(), static_cast<Op>(call.options.op_b), required(static_cast<const T*>(alpha), "alpha"),
          required(static_cast<const T*>(beta), "beta"), call.precision()},
         info);
  });
}

shoal_status shoal_eigh(shoal_context* context, const shoal_matrices* a, const shoal_vectors* w,
                        const shoal_matrices* z, const shoal_report* report, const shoal_options* options) {
  return dispatch(context, a, options, [&](auto call) {
    eigh(call.context, call.matrices(a, "a"), call.values(w), call.matrices(z, "z"), call.report(report),
         call.eigen_options());
  });
}

shoal_status shoal_eigvalsh(shoal_context* context, const shoal_matrices* a, const shoal_vectors* w,
                            const shoal_report* report, const shoal_options* options) {
  return dispatch(context, a, options, [&](auto call) {
    eigvalsh(call.context, call.matrices(a, "a"), call.values(w), call.report(report), call.eigen_options());
  });
}

shoal_status shoal_eigcheck(shoal_context* context, const shoal_matrices* a, const shoal_vectors* w,
                            const shoal_matrices* z, const shoal_report* report, const shoal_options* options) {
  return dispatch(context, a, options, [&]<class T>(Typed<T> call) {
    eigcheck<T>(call.context, call.matrices(a, "a"), call.values(w), call.matrices(z, "z"), call.report(report),
                call.eigen_options());
  });
}

shoal_status shoal_compare(shoal_context* context, const shoal_matrices* ours, const shoal_matrices* theirs,
                           double tolerance, double* deviation, int32_t* info) {
  return dispatch(context, ours, nullptr, [&]<class T>(Typed<T> call) {
    compare<T>(call.context, call.matrices(ours, "ours"), call.matrices(theirs, "theirs"), tolerance, deviation, info);
  });
}

}  // extern "C"
}  // namespace shoal::c
