// The register kernels with a thread for each matrix.
#include "cuda/lu/in_registers.cuh"

namespace shoal::cuda {

SHOAL_INSTANTIATE_FACTOR(eliminate_in_thread);
SHOAL_INSTANTIATE_INVERT(eliminate_in_thread);

}  // namespace shoal::cuda
