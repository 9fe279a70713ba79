// Every instruction that is written in PTX, and the block's dynamic shared memory.
#pragma once

#include <cuda_runtime.h>

namespace shoal::cuda {

template <class T>
__device__ __forceinline__ T* shared_memory() {
  extern __shared__ __align__(16) unsigned char block_memory[];
  return reinterpret_cast<T*>(block_memory);
}

/// The same address in shared memory, for a whole warp. Left to itself, the assembler derives such an address anew at
/// each use, from a special register that takes 30 cycles to read.
template <class T>
__device__ __forceinline__ T* held_in_register(T* shared) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  return static_cast<T*>(__cvta_shared_to_generic(__shfl_sync(0xffffffffU, address, 0)));
}

/// C += A B on the FP64 tensor cores, for a 16 x 4 A and a 4 x 8 B. With g = lane / 4 and t = lane % 4, a lane holds
/// a0 = A(g, t), a1 = A(g + 8, t), b = B(t, g), c0, c1 = C(g, 2t + {0, 1}) and c2, c3 = C(g + 8, 2t + {0, 1}).
__device__ __forceinline__ void mma_16x8x4(double& c0, double& c1, double& c2, double& c3, double a0, double a1,
                                           double b) {
#if __CUDA_ARCH__ >= 900
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
               : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
               : "d"(a0), "d"(a1), "d"(b));
#else
  asm volatile(
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%6}, {%0,%1};"
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%5}, {%6}, {%2,%3};"
      : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
      : "d"(a0), "d"(a1), "d"(b));
#endif
}

/// Starts a copy of 4, 8 or 16 bytes from global to shared memory. Unless `real`, it writes zeros and reads nothing.
template <int bytes>
__device__ __forceinline__ void copy_async(void* to, const void* from, bool real = true) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  const int size = real ? bytes : 0;
  if constexpr (bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(size) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(from), "n"(bytes), "r"(size)
                 : "memory");
  }
}

/// Closes a group of this thread's copies.
__device__ __forceinline__ void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits until at most `pending` of this thread's groups are unfinished.
template <int pending = 0>
__device__ __forceinline__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

__device__ __forceinline__ void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// 1 / x to about 20 bits, for x and 1 / x in the normal range.
__device__ __forceinline__ double rough_reciprocal(double x) {
  double result;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(result) : "d"(x));
  return result;
}

__device__ __forceinline__ float rough_reciprocal(float x) {
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

/// 1 / sqrt(x) to about 20 bits, for x in the normal range.
__device__ __forceinline__ double rough_reciprocal_root(double x) {
  double result;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(result) : "d"(x));
  return result;
}

__device__ __forceinline__ float rough_reciprocal_root(float x) {
  float result;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

/// A barrier for the whole block. Unlike at __syncthreads, warps may reach it at different places in the code.
__device__ __forceinline__ void barrier_sync() { asm volatile("bar.sync 1, %0;" ::"r"(blockDim.x) : "memory"); }

/// The first statement of a kernel that is launched early. It waits for the work before it in the stream, and then lets
/// the next such kernel take its seats.
__device__ __forceinline__ void await_turn() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/// A barrier for the whole thread-block cluster. Only for launches with clusters.
__device__ __forceinline__ void cluster_sync() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" ::: "memory");
#endif
}

/// The same place in the dynamic shared memory of block `rank` of the cluster.
template <class T>
__device__ __forceinline__ T* in_cluster_block(T* address, [[maybe_unused]] int rank) {
#if __CUDA_ARCH__ >= 900
  asm("mapa.u64 %0, %0, %1;" : "+l"(address) : "r"(rank));
#endif
  return address;
}

}  // namespace shoal::cuda
