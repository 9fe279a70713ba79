#include "shoal/solve.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "comm/failure.hpp"
#include "job/operations/operations.hpp"

namespace shoal::batch {
namespace {

bool holds_vectors(const io::Dataset& a, const io::Dataset& b, RightHandSides stated) {
  if (b.item_axes == 1) return true;
  if (stated != RightHandSides::unstated) return stated == RightHandSides::vectors;
  if (b.shape != io::Shape(a.shape.begin(), a.shape.end() - 1)) return false;
  if (b.count() != 1 || b.rows() != a.rows()) return true;
  throw Refusal(
      fmt::format("{} of shape {} is either one vector for each matrix or one matrix that all share; give "
                  "--rhs vectors or --rhs matrix",
                  b.name(), io::to_string(b.shape)));
}

/// Takes B, and returns it as it is read.
io::Dataset take_right_hand_sides(TaskBuilder& task, const SolveRequest& request) {
  const io::Dataset& a = task.input();
  io::Dataset b = task.find("B", request.b, Holds::matrices_or_vectors);
  if (holds_vectors(a, b, request.rhs)) b.item_axes = 1;
  if (b.rows() != a.rows()) {
    throw Refusal(fmt::format("{} of shape {} has {} rows, but the matrices of {} have {}{}", b.name(),
                              io::to_string(b.shape), b.rows(), a.name(), a.rows(),
                              b.shape.back() == a.rows() ? "; give --rhs vectors if its last axis holds vectors" : ""));
  }
  task.take("B", b);
  return b;
}

template <Scalar T>
void declare_solution(TaskBuilder& task, const io::Dataset& b) {
  if (b.item_axes == 1) {
    task.vector_result("X", b.rows(), io::element_type_of<T>());
  } else {
    task.matrix_result("X", b.rows(), b.cols());
  }
  task.residual_result(solve_threshold<T>(b.rows(), task.precision()));
}

/// Turns pivots that were read as doubles into 1-based int32, in place, or refuses them.
struct PivotCheck {
  std::string name;
  Index n = 0;
  int base = 1;

  void operator()(std::byte* data, Index first, Index count) const {
    for (Index at = 0; at < count * n; ++at) {
      double value = 0;
      std::memcpy(&value, data + at * sizeof value, sizeof value);
      const Index least = at % n + base;
      const Index most = n - 1 + base;
      if (!(value >= static_cast<double>(least) && value <= static_cast<double>(most)) || value != std::floor(value)) {
        throw Refusal(fmt::format("pivot {} of matrix {} in {} is {}, but must be a whole number in {}..{}; {}", least,
                                  first + at / n, name, value, least, most,
                                  base == 1 ? "for 0-based pivots, such as SciPy's, give --pivot-base 0"
                                            : "for LAPACK's 1-based pivots, leave out --pivot-base 0"));
      }
      const auto pivot = static_cast<std::int32_t>(value) + 1 - base;
      std::memcpy(data + at * sizeof pivot, &pivot, sizeof pivot);
    }
  }
};

}  // namespace

Operation solve_operation(const SolveRequest& request) {
  const auto describe = [request](TaskBuilder& task) {
    task.square_input();
    const io::Dataset b = take_right_hand_sides(task, request);
    const SolveOptions options{request.op, task.precision(), task.options().threshold};
    task.with_type([&]<class T>(T) {
      declare_solution<T>(task, b);
      task.rcond_result();
      task.call([options](Context& context, const Arrays& arrays) {
        solve<T>(context, arrays.input<T>("A"), arrays.input<T>("B"), arrays.result<T>("X"), arrays.report<T>(),
                 options);
      });
    });
  };
  return {"solve", fmt::format(" --trans {}", letter_of(request.op)), "A", describe};
}

Operation getrs_operation(const SolveRequest& request) {
  const auto describe = [request](TaskBuilder& task) {
    const Index n = task.square_input();
    const io::Dataset pivots = task.find("pivots", request.pivots, Holds::real_vectors);
    task.take_real_vectors("pivots", pivots, n, io::ElementType::float64).prepare =
        PivotCheck{pivots.name(), n, request.pivot_base};
    const io::Dataset b = take_right_hand_sides(task, request);
    const SolveOptions options{request.op, task.precision(), task.options().threshold};
    task.with_type([&]<class T>(T) {
      declare_solution<T>(task, b);
      task.call([options](Context& context, const Arrays& arrays) {
        getrs<T>(context, arrays.input<T>("LU"), as_vectors(arrays.input<std::int32_t>("pivots")), arrays.input<T>("B"),
                 arrays.result<T>("X"), arrays.report<T>(), options);
      });
    });
  };
  return {"getrs", fmt::format(" --trans {} --pivot-base {}", letter_of(request.op), request.pivot_base), "LU",
          describe};
}

}  // namespace shoal::batch
