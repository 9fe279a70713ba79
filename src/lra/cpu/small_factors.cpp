#include "lra/cpu/small_factors.hpp"

#include "cpu/blas.hpp"
#include "lra/instantiate.hpp"
#include "lra/view.hpp"

namespace shoal::lowrank {
namespace {

template <class V>
Standard<V>* lapack_data(std::vector<V>& matrix) {
  return reinterpret_cast<Standard<V>*>(matrix.data());
}

}  // namespace

template <class V>
std::vector<V> shifted_cholesky(const std::vector<V>& gram, Index k, double shift) {
  const auto potrf = std::get<is_complex<V>>(std::tuple(&LAPACKE_dpotrf, &LAPACKE_zpotrf));
  while (shift < 1) {
    std::vector<V> r(gram.size());
    for (Index j = 0; j < k; ++j) {
      std::copy_n(&gram[j * k], j, &r[j * k]);
      r[j * k + j] = real_part(gram[j * k + j]) * (1 + shift);
    }
    if (potrf(LAPACK_COL_MAJOR, 'U', cpu::blas_int(k), lapack_data(r), cpu::blas_int(k)) == 0) return r;
    shift = 100 * shift + resolution<V>;
  }
  throw Error(Status::runtime_failure, "the SVD failed: the skeleton's Gram matrix has no Cholesky factor");
}

template <class V>
SmallSvd<V> small_svd(std::vector<V>& matrix, Index k, Index n) {
  const auto gesdd = std::get<is_complex<V>>(std::tuple(&LAPACKE_dgesdd, &LAPACKE_zgesdd));
  SmallSvd<V> svd{std::vector<V>(k * k), std::vector<double>(k)};
  std::vector<V> vh(k * n);
  const int rows = cpu::blas_int(k);
  const int status = gesdd(LAPACK_COL_MAJOR, 'S', rows, cpu::blas_int(n), lapack_data(matrix), rows, svd.values.data(),
                           lapack_data(svd.u), rows, lapack_data(vh), rows);
  if (status != 0) throw Error(Status::runtime_failure, "the SVD failed: gesdd returned " + std::to_string(status));
  matrix = std::move(vh);
  return svd;
}

#define SHOAL_CHOLESKY(V) std::vector<V> shifted_cholesky(const std::vector<V>&, Index, double)
SHOAL_INSTANTIATE_WORKING(SHOAL_CHOLESKY);
#define SHOAL_SVD(V) SmallSvd<V> small_svd(std::vector<V>&, Index, Index)
SHOAL_INSTANTIATE_WORKING(SHOAL_SVD);

}  // namespace shoal::lowrank
