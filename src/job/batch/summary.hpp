// The few lines that a finished batch job prints.
#pragma once

#include <string>

#include "job/batch/pipeline.hpp"

namespace shoal::batch {

/// How each operand was read, the worst of each check, and the first flagged matrices with their values and limits.
std::string summarise(const Plan& plan, const Completion& completion);

}  // namespace shoal::batch
