// The distance of another program's result from ours.
#pragma once

#include "shoal/context.hpp"
#include "shoal/views.hpp"

namespace shoal {

/// deviation = |theirs - ours|_F / |ours|_F, in double. A matrix whose `info` is good becomes info::failed_check when
/// its deviation is above `tolerance`, or NaN.
template <Scalar T>
void compare(Context& context, Input<T> ours, Input<T> theirs, double tolerance, double* deviation, std::int32_t* info);

}  // namespace shoal
