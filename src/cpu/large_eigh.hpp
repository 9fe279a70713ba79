// The steps of LAPACK's syevd and heevd, but for the last: their own back-transformation works in narrow blocks, and
// copies rows of the vectors one by one.
#pragma once

#include <algorithm>
#include <vector>

#include "cpu/blas.hpp"
#include "cpu/dense.hpp"
#include "cpu/engine.hpp"

namespace shoal::cpu {

/// For any number of matrices of one order. Work is double or std::complex<double>.
template <Scalar Work>
class LargeEigh {
 public:
  LargeEigh(Engine& engine, int n, bool vectors) : n_(n), off_(n), tau_(n), work_(Index{block_} * (n + block_)) {
    if (!vectors) return;
    vectors_ = engine.allocate<Work>(Index{n} * n);
    real_work_ = engine.allocate<double>(room_for_real_vectors() + divide_work());
    integer_work_.resize(5 * Index{n} + 3);
  }

  /// Says whether it converged. `matrix` is packed in column order, with a largest element near 1, and is lost.
  bool solve(Work* matrix, double* values) {
    const auto reduce = std::get<is_complex<Work>>(std::tuple(&LAPACKE_dsytrd_work, &LAPACKE_zhetrd_work));
    if (reduce(LAPACK_COL_MAJOR, 'L', n_, matrix, n_, values, off_.data(), tau_.data(), work_.data(),
               blas_int(std::ssize(work_))) != 0) {
      return false;
    }
    if (!vectors_) return LAPACKE_dsterf_work(n_, values, off_.data()) == 0;
    if (!divide_and_conquer(values)) return false;
    for (int first = (n_ - 2) / block_ * block_; first >= 0; first -= block_) {
      if (!reflect(matrix, first, std::min(block_, n_ - 1 - first))) return false;
    }
    return true;
  }

  [[nodiscard]] Dense<const Work> vectors() const { return dense(packed<const Work>(vectors_.get(), n_, n_, 1)); }

 private:
  [[nodiscard]] Index room_for_real_vectors() const { return is_complex<Work> ? Index{n_} * n_ : 0; }
  [[nodiscard]] Index divide_work() const { return Index{n_} * (n_ + 4) + 1; }

  bool divide_and_conquer(double* values) {
    double* const real = is_complex<Work> ? real_work_.get() : reinterpret_cast<double*>(vectors_.get());
    const int status = LAPACKE_dstedc_work(LAPACK_COL_MAJOR, 'I', n_, values, off_.data(), real, n_,
                                           real_work_.get() + room_for_real_vectors(), blas_int(divide_work()),
                                           integer_work_.data(), blas_int(std::ssize(integer_work_)));
    std::copy_n(real, room_for_real_vectors(), vectors_.get());
    return status == 0;
  }

  /// Z = (I - V T V^H) Z, for `count` reflectors from `first` on.
  bool reflect(Work* matrix, int first, int count) {
    const int rows = n_ - 1 - first;
    Work* const v = matrix + (first + 1 + Index{first} * n_);
    Work* const z = vectors_.get() + first + 1;
    Work* const t = work_.data();
    Work* const w = t + block_ * block_;
    for (Index j = 0; j < count; ++j) *std::fill_n(v + j * n_, j, Work(0)) = 1;
    const auto form = std::get<is_complex<Work>>(std::tuple(&LAPACKE_dlarft_work, &LAPACKE_zlarft_work));
    if (form(LAPACK_COL_MAJOR, 'F', 'C', rows, count, v, n_, tau_.data() + first, t, block_) != 0) return false;
    const auto gemm = routine_for<Work>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm);
    const Work zero = 0;
    const Work one = 1;
    const Work minus_one = -1;
    gemm(CblasColMajor, CblasConjTrans, CblasNoTrans, count, n_, rows, blas_scalar(one), v, n_, z, n_,
         blas_scalar(zero), w, block_);
    routine_for<Work>(cblas_strmm, cblas_dtrmm, cblas_ctrmm, cblas_ztrmm)(CblasColMajor, CblasLeft, CblasUpper,
                                                                          CblasNoTrans, CblasNonUnit, count, n_,
                                                                          blas_scalar(minus_one), t, block_, w, block_);
    gemm(CblasColMajor, CblasNoTrans, CblasNoTrans, rows, n_, count, blas_scalar(one), v, n_, w, block_,
         blas_scalar(one), z, n_);
    return true;
  }

  int n_;
  int block_ = n_ < 700 ? 36 : 72;  ///< reflectors at a time
  std::vector<double> off_;
  std::vector<Work> tau_;
  std::vector<Work> work_;
  Buffer<Work> vectors_;
  Buffer<double> real_work_;
  std::vector<lapack_int> integer_work_;
};

}  // namespace shoal::cpu
