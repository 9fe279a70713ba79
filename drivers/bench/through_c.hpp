// The batch operations under their C++ names, but called through shoal.h.
#pragma once

#include <memory>
#include <stdexcept>

#include "api/c_views.hpp"
#include "shoal/eigh.hpp"
#include "shoal/gemm.hpp"
#include "shoal/getrf.hpp"
#include "shoal/inverse.hpp"
#include "shoal/solve.hpp"

namespace shoal::bench {

/// A C context on the same device and stream as a C++ one.
class ThroughC {
 public:
  explicit ThroughC(const Context& context) {
    shoal_context* handle = nullptr;
    require(context.device() == Device::gpu ? shoal_create_gpu(0, context.stream(), &handle)
                                            : shoal_create_cpu(0, &handle));
    handle_.reset(handle);
  }

  /// Passes each struct by its address.
  template <class Function, class... Arguments>
  void call(Function function, const Arguments&... arguments) const {
    require(function(handle_.get(), passed(arguments)...));
  }

 private:
  static void require(shoal_status status) {
    if (status != SHOAL_SUCCESS) throw std::runtime_error(shoal_last_error());
  }

  template <class Argument>
  static auto passed(const Argument& argument) {
    if constexpr (std::is_pointer_v<Argument>) {
      return argument;
    } else {
      return &argument;
    }
  }

  std::unique_ptr<shoal_context, decltype(&shoal_destroy)> handle_{nullptr, shoal_destroy};
};

inline shoal_options c_options(Precision precision, Op op = Op::none, Op op_b = Op::none) {
  return {static_cast<int>(op), static_cast<int>(op_b), static_cast<int>(precision)};
}

template <Scalar T>
void inverse(ThroughC& c, Input<T> a, MatrixBatch<T> x, const Report<T>& report, const InverseOptions& options) {
  const Precision of_data = std::is_same_v<Real<T>, float> ? Precision::float32 : Precision::float64;
  c.call(shoal_inverse, c_matrices(a), c_matrices(x), c_report(report),
         c_options(options.precision == Precision::data ? of_data : options.precision,
                   options.transpose ? Op::transpose : Op::none));
}

template <Scalar T>
void getrf(ThroughC& c, Input<T> a, MatrixBatch<T> lu, VectorBatch<std::int32_t> pivots, const Report<T>& report,
           const GetrfOptions& options) {
  c.call(shoal_getrf, c_matrices(a), c_matrices(lu), c_vectors(pivots), c_report(report), c_options(options.precision));
}

template <Scalar T>
void getrs(ThroughC& c, Input<T> lu, VectorBatch<const std::int32_t> pivots, Input<T> b, MatrixBatch<T> x,
           const Report<T>& report, const SolveOptions& options) {
  c.call(shoal_getrs, c_matrices(lu), c_vectors(pivots), c_matrices(b), c_matrices(x), c_report(report),
         c_options(options.precision, options.op));
}

template <Scalar T>
void solve(ThroughC& c, Input<T> a, Input<T> b, MatrixBatch<T> x, const Report<T>& report,
           const SolveOptions& options) {
  c.call(shoal_solve, c_matrices(a), c_matrices(b), c_matrices(x), c_report(report),
         c_options(options.precision, options.op));
}

template <Scalar T>
void gemm(ThroughC& c, Input<T> a, Input<T> b, MatrixBatch<T> product, const GemmOptions<T>& options,
          std::int32_t* info) {
  c.call(shoal_gemm, &options.alpha, c_matrices(a), c_matrices(b), &options.beta, c_matrices(product), info,
         c_options(options.precision, options.op_a, options.op_b));
}

template <Scalar T>
void eigh(ThroughC& c, Input<T> a, VectorBatch<Real<T>> w, MatrixBatch<T> z, const Report<T>& report,
          const EigenOptions& options) {
  c.call(shoal_eigh, c_matrices(a), c_vectors(w), c_matrices(z), c_report(report), c_options(options.precision));
}

template <Scalar T>
void eigvalsh(ThroughC& c, Input<T> a, VectorBatch<Real<T>> w, const Report<T>& report, const EigenOptions& options) {
  c.call(shoal_eigvalsh, c_matrices(a), c_vectors(w), c_report(report), c_options(options.precision));
}

template <Scalar T>
void eigcheck(ThroughC& c, Input<T> a, VectorBatch<const Real<T>> w, Input<T> z, const Report<T>& report,
              const EigenOptions& options) {
  c.call(shoal_eigcheck, c_matrices(a), c_vectors(w), c_matrices(z), c_report(report), c_options(options.precision));
}

}  // namespace shoal::bench
