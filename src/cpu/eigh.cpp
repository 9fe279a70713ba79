// Hermitian eigenproblems by plain loops when small, and otherwise by LAPACK: divide and conquer first, and the QR
// algorithm for a second attempt. All work in double, since LAPACK's single-precision drivers can miss the residual's
// limit on a tight cluster.
#include <tuple>
#include <vector>

#include "core/instantiate.hpp"
#include "cpu/blas.hpp"
#include "cpu/operations.hpp"
#include "cpu/small_eigh.hpp"

namespace shoal::cpu {
namespace {

enum class Method { divide_and_conquer, qr };

/// A LAPACK driver with its workspace, for any number of matrices of one order.
template <Scalar Work>
class Driver {
 public:
  Driver(Method method, int n, bool vectors)
      : method_(method), n_(n), job_(vectors ? 'V' : 'N'), matrix_(Index{n} * n), values_(n) {
    constexpr Index panel_width = 64;
    const Index square = vectors && method == Method::divide_and_conquer ? Index{n} * n : 0;
    work_.resize((is_complex<Work> ? 1 : 2) * square + (panel_width + 6) * n + panel_width * (panel_width + 1));
    real_work_.resize(is_complex<Work> ? 2 * square + 5 * Index{n} + 1 : 0);
    integer_work_.resize(5 * Index{n} + 3);
  }

  /// `success` is the info of a matrix that converges.
  template <Scalar T>
  void solve(const EighProblem<T>& problem, Index b, std::int32_t success) {
    const Screening screening = screen(Alone{}, problem.matrix(b), n_);
    const auto prepare = [&] { copy_scaled(Alone{}, problem.matrix(b), n_, screening.exponent(), matrix_.data()); };
    const auto finish = [&](std::int32_t code, const int* order) {
      deliver(Alone{}, problem, b, code, screening.exponent(), values_.data(),
              problem.vectors() ? matrix_.data() : nullptr, order);
    };
    if (screening.info != info::good) return finish(screening.info, nullptr);
    if (method_ != Method::qr && n_ <= largest_small_eigh) {
      prepare();
      SmallEigh loops(n_, reinterpret_cast<Value<Work>*>(matrix_.data()), values_.data());
      if (loops.solve(problem.vectors(), integer_work_.data())) return finish(success, integer_work_.data());
    }
    prepare();
    finish((method_ == Method::qr ? qr() : divide_and_conquer()) == 0 ? success : info::no_convergence, nullptr);
  }

 private:
  static int length(const auto& array) { return blas_int(std::ssize(array)); }

  int divide_and_conquer() {
    const auto call = [this](auto routine, auto... middle) {
      return routine(LAPACK_COL_MAJOR, job_, 'L', n_, matrix_.data(), n_, values_.data(), work_.data(), length(work_),
                     middle..., integer_work_.data(), length(integer_work_));
    };
    if constexpr (is_complex<Work>) {
      return call(LAPACKE_zheevd_work, real_work_.data(), length(real_work_));
    } else {
      return call(LAPACKE_dsyevd_work);
    }
  }

  int qr() {
    const auto routine = std::get<is_complex<Work>>(std::tuple(&LAPACKE_dsyev, &LAPACKE_zheev));
    return routine(LAPACK_COL_MAJOR, job_, 'L', n_, matrix_.data(), n_, values_.data());
  }

  Method method_;
  int n_;
  char job_;
  std::vector<Work> matrix_;
  std::vector<double> values_;
  std::vector<Work> work_;
  std::vector<double> real_work_;
  std::vector<lapack_int> integer_work_;
};

constexpr Index cost_of_order(Index n) { return 10 * n * n * (n + 30); }

}  // namespace

template <Scalar T>
void run(Engine& engine, const EighProblem<T>& problem) {
  engine.parallel_blas(problem.count(), cost_of_order(problem.order()), [&](Index begin, Index end) {
    Driver<Wide<T>> driver(Method::divide_and_conquer, problem.order(), problem.vectors());
    for (Index b = begin; b < end; ++b) driver.solve(problem, b, info::good);
  });
}

template <Scalar T>
void run(Engine& engine, const EighRetryProblem<T>& problem) {
  std::vector<Index> failures;
  for (Index b = 0; b < problem.count(); ++b) {
    if (problem.worth_retrying(b)) failures.push_back(b);
  }
  if (failures.empty()) return;
  engine.parallel_blas(std::ssize(failures), cost_of_order(problem.order()), [&](Index begin, Index end) {
    Driver<Wide<T>> driver(Method::qr, problem.order(), problem.vectors());
    for (Index k = begin; k < end; ++k) driver.solve(problem, failures[k], info::failed_check);
  });
}

SHOAL_INSTANTIATE_RUN(EighProblem);
SHOAL_INSTANTIATE_RUN(EighRetryProblem);

}  // namespace shoal::cpu
