#include "shoal/gemm.hpp"

#include <fmt/format.h>

#include <limits>

#include "comm/failure.hpp"
#include "job/operations/operations.hpp"

namespace shoal::batch {
namespace {

std::string spell(std::complex<double> value) { return fmt::format("{}{:+}i", value.real(), value.imag()); }

template <Scalar T>
T factor_as(const char* option, std::complex<double> value) {
  using Limits = std::numeric_limits<Real<T>>;
  const double size = std::max(std::abs(value.real()), std::abs(value.imag()));
  if (size > Limits::max() || (size != 0 && size < Limits::min())) {
    throw Refusal(
        fmt::format("{} {} is beyond the range of {}", option, spell(value), io::name_of(io::element_type_of<T>())));
  }
  if constexpr (is_complex<T>) {
    return static_cast<T>(value);
  } else {
    return static_cast<T>(value.real());
  }
}

/// The rows and columns of op(matrix).
std::pair<Index, Index> shape_after(Op op, const io::Dataset& matrix) {
  return op == Op::none ? std::pair(matrix.rows(), matrix.cols()) : std::pair(matrix.cols(), matrix.rows());
}

void describe_gemm(TaskBuilder& task, const GemmRequest& request) {
  const io::Dataset b = task.find("B", request.b, Holds::matrices);
  const std::pair<Index, Index> left = shape_after(request.op_a, task.input());
  const std::pair<Index, Index> right = shape_after(request.op_b, b);
  if (left.second != right.first) {
    throw Refusal(fmt::format("the inner sizes differ: op(A) from {} is {}x{}, but op(B) from {} is {}x{}",
                              task.input().name(), left.first, left.second, b.name(), right.first, right.second));
  }
  task.take("B", b);
  const bool reads_c = request.beta != 0.0;
  if (reads_c) {
    const io::Dataset c = task.find("C", request.c, Holds::matrices);
    require_shape(c, left.first, right.second, "as the product is");
    TaskInput& start = task.take("C", c);  // laid out as the result, which begins as its copy
    start.order = task.input().order;
    start.shared = false;
  }
  if (request.alpha.imag() != 0 || request.beta.imag() != 0) task.complexify();
  task.with_type([&]<class T>(T) {
    const GemmOptions<T> options{request.op_a, request.op_b, factor_as<T>("--alpha", request.alpha),
                                 factor_as<T>("--beta", request.beta), task.precision()};
    task.matrix_result("C", left.first, right.second);
    task.call([options, reads_c](Context& context, const Arrays& arrays) {
      const MatrixBatch<T> c = arrays.result<T>("C");
      if (reads_c) context.copy(arrays.input<T>("C").data, c.count * c.stride, c.data);
      gemm<T>(context, arrays.input<T>("A"), arrays.input<T>("B"), c, options, arrays.numbers<std::int32_t>("info"));
    });
  });
}

}  // namespace

Operation gemm_operation(const GemmRequest& request) {
  return {"gemm",
          fmt::format(" --trans-a {} --trans-b {} --alpha {} --beta {}", letter_of(request.op_a),
                      letter_of(request.op_b), spell(request.alpha), spell(request.beta)),
          "A", [request](TaskBuilder& task) { describe_gemm(task, request); }};
}

}  // namespace shoal::batch
