// The register kernels for the inverse.
#include "cuda/lu/in_registers.cuh"

namespace shoal::cuda {

SHOAL_INSTANTIATE_INVERT(eliminate_in_registers);

}  // namespace shoal::cuda
