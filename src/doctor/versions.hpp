#pragma once

#include <string>
#include <vector>

namespace shoal::doctor {

/// A line for Shoal and for each library that this process has loaded.
std::vector<std::string> versions();

}  // namespace shoal::doctor
