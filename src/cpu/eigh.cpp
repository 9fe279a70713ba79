// Hermitian eigenproblems by plain loops when small, and otherwise by LAPACK: divide and conquer first, and the QR
// algorithm for a second attempt. All work in double, since LAPACK's single-precision drivers can miss the residual's
// limit on a tight cluster.
#include <optional>
#include <tuple>
#include <vector>

#include "core/instantiate.hpp"
#include "cpu/large_eigh.hpp"
#include "cpu/operations.hpp"
#include "cpu/small_eigh.hpp"

namespace shoal::cpu {
namespace {

enum class Method { divide_and_conquer, qr };

/// The workspace for any number of matrices of one order.
template <Scalar Work>
class Driver {
 public:
  Driver(Engine& engine, Method method, int n)
      : engine_(&engine), method_(method), n_(n), matrix_(engine.allocate<Work>(Index{n} * n)), values_(n), order_(n) {}

  /// `success` is the info of a matrix that converges.
  template <Scalar T>
  void solve(const EighProblem<T>& problem, Index b, std::int32_t success) {
    const Screening screening = screen(Alone{}, problem.matrix(b), n_);
    const auto finish = [&](std::int32_t code, bool with_vectors, const int* order = nullptr) {
      deliver(Alone{}, problem, b, code, screening.exponent(), values_.data(),
              with_vectors && problem.vectors() ? matrix_.get() : nullptr, order);
    };
    if (screening.info != info::good) return finish(screening.info, true);
    prepare(problem, b, screening);
    if (method_ == Method::qr) return finish(qr(problem.vectors()) ? success : info::no_convergence, true);
    if (n_ <= (problem.vectors() ? largest_small_eigh : largest_small_eigvalsh)) {
      SmallEigh loops(n_, reinterpret_cast<Value<Work>*>(matrix_.get()), values_.data());
      if (loops.solve(problem.vectors(), order_.data())) return finish(success, true, order_.data());
      prepare(problem, b, screening);
    }
    if (!large_) large_.emplace(*engine_, n_, problem.vectors());
    if (!large_->solve(matrix_.get(), values_.data())) return finish(info::no_convergence, true);
    if (problem.vectors()) copy(large_->vectors(), dense(problem.z, b));
    finish(success, false);
  }

 private:
  /// A matrix that is exactly Hermitian is read along its lines, and only once.
  template <Scalar T>
  void prepare(const EighProblem<T>& problem, Index b, const Screening& screening) {
    if (!screening.exact) return copy_scaled(Alone{}, problem.matrix(b), n_, screening.exponent(), matrix_.get());
    const PowerOfTwo<double> to_unit(-screening.exponent());
    const bool conjugated = problem.a.order == Order::row;
    transform(dense(problem.a, b).as_stored(), dense(packed(matrix_.get(), n_, n_, 1)),
              [=](Value<T> x) { return to_unit(static_cast<Value<Work>>(conjugated ? conjugate(x) : x)); });
  }

  bool qr(bool vectors) {
    const auto routine = std::get<is_complex<Work>>(std::tuple(&LAPACKE_dsyev, &LAPACKE_zheev));
    return routine(LAPACK_COL_MAJOR, vectors ? 'V' : 'N', 'L', n_, matrix_.get(), n_, values_.data()) == 0;
  }

  Engine* engine_;
  Method method_;
  int n_;
  Buffer<Work> matrix_;
  std::vector<double> values_;
  std::vector<int> order_;
  std::optional<LargeEigh<Work>> large_;
};

constexpr Index cost_of_order(Index n) { return 10 * n * n * (n + 30); }

}  // namespace

template <Scalar T>
void run(Engine& engine, const EighProblem<T>& problem) {
  engine.parallel_blas(problem.count(), cost_of_order(problem.order()), [&](Index begin, Index end) {
    Driver<Wide<T>> driver(engine, Method::divide_and_conquer, problem.order());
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
    Driver<Wide<T>> driver(engine, Method::qr, problem.order());
    for (Index k = begin; k < end; ++k) driver.solve(problem, failures[k], info::failed_check);
  });
}

SHOAL_INSTANTIATE_RUN(EighProblem);
SHOAL_INSTANTIATE_RUN(EighRetryProblem);

}  // namespace shoal::cpu
