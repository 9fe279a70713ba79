#include "shoal/compare.hpp"

#include "api/arguments.hpp"
#include "core/instantiate.hpp"
#include "portable/deviation.hpp"

namespace shoal {

template <Scalar T>
void compare(Context& context, Input<T> ours, Input<T> theirs, double tolerance, double* deviation,
             std::int32_t* info) {
  const Arguments check(context, "compare");
  check.limit("tolerance", tolerance);
  check.input({"ours", ours}, ours.count);
  check.input({"theirs", theirs}, ours.count);
  check.shape({"theirs", theirs}, ours.rows, ours.cols);
  check.array("deviation", deviation, ours.count);
  check.array("info", info, ours.count);
  check_deviation(context.engine(), ours, distinct(theirs), {tolerance, deviation, info});
}

#define SHOAL_COMPARE(T) void compare<T>(Context&, Input<T>, Input<T>, double, double*, std::int32_t*)
SHOAL_INSTANTIATE(SHOAL_COMPARE);

}  // namespace shoal
