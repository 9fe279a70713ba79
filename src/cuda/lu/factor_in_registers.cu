// The register kernels for LU.
#include "core/instantiate.hpp"
#include "cuda/lu/in_registers.cuh"

namespace shoal::cuda {

#define DECLARE(T) void eliminate_in_registers<Method::lu, T>(Engine&, const Elimination<T>&)
SHOAL_INSTANTIATE(DECLARE);

}  // namespace shoal::cuda
