// The large products of the decomposition, through cuBLAS.
#include "cuda/common/cublas.hpp"
#include "lra/backend.hpp"
#include "lra/instantiate.hpp"

namespace shoal::cuda {

template <class V>
void run(Engine& engine, const lowrank::GramProblem<V>& problem) {
  using T = VendorScalar<lowrank::Standard<V>>;
  const auto& [y, gram] = problem;
  const double one = 1;
  const double zero = 0;
  const auto routine = std::get<is_complex<V>>(std::tuple(SHOAL_VENDOR(cublasDsyrk_64), SHOAL_VENDOR(cublasZherk_64)));
  check(routine(engine.blas(), CUBLAS_FILL_MODE_UPPER, is_complex<V> ? CUBLAS_OP_C : CUBLAS_OP_T, y.cols, y.rows, &one,
                reinterpret_cast<const T*>(y.data), y.col_step, &zero, reinterpret_cast<T*>(gram.data), gram.col_step),
        "cuBLAS's Gram product");
}

void run(Engine& engine, const lowrank::Int8Problem& p) {
  const std::int32_t one = 1;
  const std::int32_t zero = 0;
  check(SHOAL_VENDOR(cublasGemmStridedBatchedEx_64)(engine.blas(), CUBLAS_OP_T, CUBLAS_OP_N, p.rows, p.cols, p.depth,
                                                    &one, p.a, CUDA_R_8I, p.depth, p.a_stride, p.b, CUDA_R_8I, p.depth,
                                                    p.b_stride, &zero, p.c, CUDA_R_32I, p.rows, p.rows * p.cols,
                                                    p.count, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT),
        "cuBLAS's int8 GEMM");
}

SHOAL_INSTANTIATE_WORKING(SHOAL_RUN_GRAM);

}  // namespace shoal::cuda
