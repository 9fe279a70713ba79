// Products through cuBLAS, and the repairs for views that it cannot take.
#include <algorithm>

#include "core/instantiate.hpp"
#include "core/matrix_ref.hpp"
#include "cuda/common/cublas.hpp"
#include "cuda/common/launch.cuh"
#include "cuda/gemm/methods.hpp"

namespace shoal::cuda::gemm {
namespace {

constexpr int threads = 256;
constexpr Index most_per_call = Index{1} << 24;  // matrices

/// to = factor * from, or its conjugate. A factor of 0 reads nothing.
template <class T>
__global__ void scale_kernel(MatrixBatch<const T> from, MatrixBatch<T> to, Value<T> factor, bool conjugated) {
  const Index element = Index{blockIdx.x} * threads + threadIdx.x;
  const Index i = element % to.rows;
  const Index j = element / to.rows % to.cols;
  const Index b = element / to.rows / to.cols;
  if (b >= to.count) return;
  Value<T> x = factor == Value<T>(0) ? factor : matrix_of(from, b)(i, j);
  if (factor != Value<T>(1)) x *= factor;
  matrix_of(to, b).set(i, j, conjugated ? conjugate(x) : x);
}

template <class T>
void scale(Engine& engine, MatrixBatch<const T> from, MatrixBatch<T> to, T factor, bool conjugated) {
  launch(engine, scale_kernel<T>, {ceil_div(to.rows * to.cols * to.count, threads), threads}, from, to, load(&factor),
         conjugated);
}

/// The addresses of every A, then of every B, then of every C.
template <class T>
__global__ void address_kernel(MatrixBatch<const T> a, MatrixBatch<const T> b, MatrixBatch<T> c, const T** addresses) {
  const Index i = Index{blockIdx.x} * threads + threadIdx.x;
  if (i >= c.count) return;
  addresses[i] = a.matrix(i);
  addresses[c.count + i] = b.matrix(i);
  addresses[2 * c.count + i] = c.matrix(i);
}

template <class T>
cublasOperation_t op_of(const MatrixBatch<T>& x, bool conjugated) {
  if (x.order == Order::column) return CUBLAS_OP_N;
  return conjugated ? CUBLAS_OP_C : CUBLAS_OP_T;
}

/// cuBLAS checks the leading dimension even of a single row or column.
template <class T>
Index ld_of(const MatrixBatch<T>& x) {
  return std::max(x.ld, x.order == Order::column ? x.rows : x.cols);
}

template <class T>
Index stride_of(const MatrixBatch<T>& x) {
  return x.shared() ? 0 : x.stride;
}

template <class T>
void multiply_strided(Engine& engine, const GemmProblem<T>& p) {
  const auto alpha = vendor_scalar(p.alpha);
  const auto beta = vendor_scalar(p.beta);
  const auto routine =
      by_type<T>(SHOAL_VENDOR(cublasSgemmStridedBatched_64), SHOAL_VENDOR(cublasDgemmStridedBatched_64),
                 SHOAL_VENDOR(cublasCgemmStridedBatched_64), SHOAL_VENDOR(cublasZgemmStridedBatched_64));
  check(routine(engine.blas(), op_of(p.a, p.conjugate_a), op_of(p.b, p.conjugate_b), p.c.rows, p.c.cols, p.a.cols,
                &alpha, vendor_cast(p.a.matrix(0)), ld_of(p.a), stride_of(p.a), vendor_cast(p.b.matrix(0)), ld_of(p.b),
                stride_of(p.b), &beta, vendor_cast(p.c.matrix(0)), ld_of(p.c), stride_of(p.c), p.c.count),
        "cuBLAS's strided GEMM");
}

template <class T>
void multiply_indirect(Engine& engine, const GemmProblem<T>& p) {
  const Index count = p.c.count;
  const T* const* a = p.a.pointers;
  const T* const* b = p.b.pointers;
  const T* const* c = p.c.pointers;
  const auto is_plain = [count](const auto& x) { return x.pointers != nullptr && x.offset == 0 && x.count == count; };
  Buffer<const T*> addresses;
  if (!is_plain(p.a) || !is_plain(p.b) || !is_plain(p.c)) {
    addresses = engine.allocate<const T*>(3 * count);
    launch(engine, address_kernel<T>, {ceil_div(count, threads), threads}, p.a, p.b, p.c, addresses.get());
    a = addresses.get();
    b = a + count;
    c = b + count;
  }
  const auto alpha = vendor_scalar(p.alpha);
  const auto beta = vendor_scalar(p.beta);
  const auto routine = by_type<T>(SHOAL_VENDOR(cublasSgemmBatched_64), SHOAL_VENDOR(cublasDgemmBatched_64),
                                  SHOAL_VENDOR(cublasCgemmBatched_64), SHOAL_VENDOR(cublasZgemmBatched_64));
  check(
      routine(engine.blas(), op_of(p.a, p.conjugate_a), op_of(p.b, p.conjugate_b), p.c.rows, p.c.cols, p.a.cols, &alpha,
              vendor_cast(a), ld_of(p.a), vendor_cast(b), ld_of(p.b), &beta, vendor_cast(c), ld_of(p.c), count),
      "cuBLAS's batched GEMM");
}

/// Points `x` at its conjugate, if cuBLAS needs that, and returns the copy's memory.
template <class T>
Buffer<T> resolve_conjugate(Engine& engine, MatrixBatch<const T>& x, bool conjugated) {
  if (!needs_copy(x, conjugated)) return {};
  const Index count = x.shared() ? 1 : x.count;
  Buffer<T> memory = engine.allocate<T>(x.rows * x.cols * count);
  const MatrixBatch<T> copy = packed(memory.get(), x.rows, x.cols, count);
  scale(engine, x, copy, T(1), true);
  x = copy;
  return memory;
}

template <class T>
Index copy_bytes_per_matrix(const MatrixBatch<const T>& x, bool conjugated) {
  return needs_copy(x, conjugated) && !x.shared() ? x.rows * x.cols * Index{sizeof(T)} : 0;
}

template <class T>
bool is_indirect(const GemmProblem<T>& p) {
  return p.a.pointers != nullptr || p.b.pointers != nullptr || p.c.pointers != nullptr;
}

template <class T>
void multiply_slice(Engine& engine, GemmProblem<T> p, Index first, Index size) {
  p.a = p.a.slice(first, size);
  p.b = p.b.slice(first, size);
  p.c = p.c.slice(first, size);
  const Buffer<T> copy_of_a = resolve_conjugate(engine, p.a, p.conjugate_a);
  const Buffer<T> copy_of_b = resolve_conjugate(engine, p.b, p.conjugate_b);
  if (is_indirect(p)) {
    multiply_indirect(engine, p);
  } else {
    multiply_strided(engine, p);
  }
}

}  // namespace

template <Scalar T>
void with_cublas(Engine& engine, const GemmProblem<T>& p) {
  if (p.a.cols == 0) return scale<T>(engine, p.c, p.c, p.beta, false);
  const Index workspace = copy_bytes_per_matrix(p.a, p.conjugate_a) + copy_bytes_per_matrix(p.b, p.conjugate_b) +
                          (is_indirect(p) ? 3 * Index{sizeof(T*)} : 0);
  for (Index start = 0; start < p.c.count; start += most_per_call) {
    const Index count = std::min(most_per_call, p.c.count - start);
    const auto work = [&](Index first, Index size) { multiply_slice(engine, p, start + first, size); };
    if (workspace == 0) {
      work(0, count);
    } else {
      engine.for_each_slice(count, workspace, work);
    }
  }
}

#define SHOAL_DECLARE(T) void with_cublas(Engine&, const GemmProblem<T>&)
SHOAL_INSTANTIATE(SHOAL_DECLARE);

}  // namespace shoal::cuda::gemm
