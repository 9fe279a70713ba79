#pragma once

#include <optional>

namespace shoal::cuda {

/// The compute capability, times ten, for which the kernels that the current GPU runs were compiled. It may be below
/// the GPU's own, and there is none if the GPU cannot run this build.
std::optional<int> compiled_architecture();

}  // namespace shoal::cuda
