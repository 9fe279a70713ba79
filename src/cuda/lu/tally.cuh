// What the threads of one matrix have seen, gathered into its report.
#pragma once

#include <climits>
#include <functional>

#include "core/matrix_ref.hpp"
#include "core/verdict.hpp"
#include "cuda/common/divisor.cuh"
#include "cuda/common/lanes.cuh"
#include "cuda/common/nan_fill.cuh"
#include "cuda/getrs/triangular.hpp"
#include "cuda/lu/elimination.hpp"

namespace shoal::cuda {

/// Norms are kept at this fraction of their value, so that a column of the largest finite numbers still has one.
inline constexpr double norm_weight = 0x1p-10;

template <class R, class V>
__device__ __forceinline__ R add_to_norm(R sum, V entry) {
  return std::fma(R(quick_modulus(entry)), R(norm_weight), sum);
}

/// The reciprocals of pivots near underflow can overflow even where the inverse does not. So a matrix of tiny norm is
/// multiplied by `factor` before it is inverted, and its inverse afterwards.
template <class R>
struct Lift {
  static constexpr int exponent = 60;
  static constexpr R factor = static_cast<R>(1LL << exponent);

  __device__ static bool is_needed(R weighted_norm) {
    return weighted_norm < std::numeric_limits<R>::min() * (1 << 20);
  }
};

/// V is the type of the arithmetic.
template <class V>
class Tally {
 public:
  Real<V> norm_a = 0;
  Real<V> norm_x = 0;
  bool lifted = false;

  __device__ void add_pivot(V signed_pivot, int k) {
    add_to_determinant(signed_pivot);
    note_pivot(signed_pivot, k);
  }
  __device__ void add_to_determinant(V signed_pivot) {
    determinant_.multiply(Wide<V>(signed_pivot));
    if (lifted) determinant_.exponent -= Lift<Real<V>>::exponent;
  }
  __device__ void note_pivot(V pivot, int k) {
    if (pivot == V(0)) raise(first_pivot_zero - k);
    note_result(is_finite(pivot));
  }
  __device__ void note_input(bool finite) { raise(finite ? 0 : INT_MAX); }
  __device__ void note_result(bool finite) { raise(finite ? 0 : overflowed); }
  __device__ void note_troubles(std::int32_t troubles) {
    note_input((troubles & trouble::input) == 0);
    note_result((troubles & trouble::result) == 0);
  }

  /// Multiplies rows in registers by the lift, if the matrix has one.
  template <class Row, int count>
  __device__ __forceinline__ void lift(Row (&rows)[count]) const {
    if (!lifted) return;
#pragma unroll
    for (int r = 0; r < count; ++r) rows[r].scale(Lift<Real<V>>::factor);
  }

  /// Gives every lane of a group the tally of all, as far as the report needs it.
  template <Method method, int group_size, class T>
  __device__ __forceinline__ void share(const Report<T>& report) {
    if (__any_sync(whole_warp, worst_ != 0)) worst_ = group_max<group_size>(worst_);
    if constexpr (method == Method::gauss_jordan) {
      norm_a = group_max<group_size>(norm_a);
      norm_x = group_max<group_size>(norm_x);
    }
    if (group_size == 1 || !wants_determinant(report)) return;
    determinant_.normalise();  // a product of 32 mantissas near 1 stays in range
    determinant_.mantissa = group_reduce<group_size>(determinant_.mantissa, std::multiplies<>());
    determinant_.exponent = group_sum<group_size>(determinant_.exponent);
  }

  /// The same for all threads of a block.
  template <Method method, class T>
  __device__ __forceinline__ void share_in_block(const Report<T>& report) {
    constexpr int most_warps = 16;
    __shared__ __align__(16) unsigned char storage[most_warps * sizeof(Tally)];
    auto* of_warp = reinterpret_cast<Tally*>(storage);
    share<method, warp_size>(report);
    if (lane_in_warp() == 0) of_warp[warp_in_block()] = *this;
    __syncthreads();
    const int warp = lane_in_warp() % most_warps;
    *this = warp < warps_in_block() ? of_warp[warp] : Tally();
    share<method, most_warps>(report);
  }

  /// Writes the report of matrix b, and NaN over a result that has no value. All `size` threads of the matrix call it.
  template <Method method, class T>
  __device__ __forceinline__ void conclude(const Elimination<T>& task, Index b, int rank, int size) const {
    if (rank == 0) write<method>(task, b);
    const bool factors = method == Method::lu && !task.solves();  // which stand even with a zero pivot
    if (factors ? input_finite() : worst_ <= overflowed) return;
    fill_with_nan(task.result, b, rank, size);
    for (int k = rank; k < task.pivots.size; k += size) task.pivots.vector(b)[k] = k + 1;
  }

 private:
  static constexpr int overflowed = 1;
  static constexpr int first_pivot_zero = INT_MAX - 1;

  [[nodiscard]] __device__ bool input_finite() const { return worst_ != INT_MAX; }

  template <Method method, class T>
  __device__ void write(const Elimination<T>& task, Index b) const {
    const Report<T> report = task.report.from(b);
    const bool singular = input_finite() && worst_ > overflowed;
    Findings findings{input_finite(), singular ? first_pivot_zero - worst_ + 1 : 0, false, worst_ == 0};
    if constexpr (method == Method::gauss_jordan) {
      double rcond = singular ? 0 : reciprocal_condition(norm_a, norm_x) * (norm_weight * norm_weight);
      if (!input_finite()) rcond = not_a_number<double>();
      findings.ill_conditioned = rcond < task.least_rcond;
      findings.result_finite = findings.result_finite && is_finite(rcond);
      if (report.rcond != nullptr) *report.rcond = rcond;
    }
    *report.info = verdict(findings, task.a.rows);
    if (wants_determinant(report)) determinant_.write(findings, report.sign, report.logabsdet);
  }

  __device__ void raise(int severity) { worst_ = max(worst_, severity); }

  Determinant<Wide<V>> determinant_;
  int worst_ = 0;  ///< rises from an overflow, through ever earlier zero pivots, to non-finite input
};

}  // namespace shoal::cuda
