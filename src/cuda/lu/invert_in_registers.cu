// The register kernels for the inverse.
#include "core/instantiate.hpp"
#include "cuda/lu/in_registers.cuh"

namespace shoal::cuda {

#define DECLARE(T) void eliminate_in_registers<Method::gauss_jordan, T>(Engine&, const Elimination<T>&)
SHOAL_INSTANTIATE(DECLARE);
template void eliminate_in_registers<Method::gauss_jordan, double>(Engine&, const Elimination<float>&);
template void eliminate_in_registers<Method::gauss_jordan, std::complex<double>>(
    Engine&, const Elimination<std::complex<float>>&);

}  // namespace shoal::cuda
