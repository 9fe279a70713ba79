// The register kernels for LU.
#include "cuda/lu/in_registers.cuh"

namespace shoal::cuda {

SHOAL_INSTANTIATE_FACTOR(eliminate_in_registers);

}  // namespace shoal::cuda
