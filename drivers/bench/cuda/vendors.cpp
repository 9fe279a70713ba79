// The same jobs through cuBLAS and cuSOLVER.
#include <algorithm>
#include <limits>
#include <utility>

#include "cuda/common/cublas.hpp"
#include "cuda/engine.hpp"
#include "measure.hpp"
#include "operand.hpp"

namespace shoal::bench {
namespace {

using cuda::by_type;
using cuda::check;
using cuda::vendor_cast;

constexpr auto lower = CUBLAS_FILL_MODE_LOWER;

cublasOperation_t vendor_op(Op op) {
  if (op == Op::none) return CUBLAS_OP_N;
  return op == Op::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

/// An operand in both forms that the vendor's routines take.
template <class T>
struct Matrices : Operand<T> {
  Matrices(Context& context, const Case& c, Index rows, Index cols, Sample sample, int seed = 0)
      : Operand<T>(context, c, rows, cols, sample, seed), addresses(addresses_of(context, this->view())) {}

  [[nodiscard]] auto* at(Index b) const { return vendor_cast(this->view().matrix(b)); }
  [[nodiscard]] auto* array() const { return vendor_cast(addresses.get()); }
  [[nodiscard]] int ld() const { return static_cast<int>(this->view().ld); }
  [[nodiscard]] Index stride() const { return this->view().stride; }

  Buffer<T*> addresses;
};

/// What cuSOLVER's generic routines ask for.
struct Workspace {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  Buffer<std::byte> device;
  std::vector<std::byte> host;

  void allocate(Context& context) {
    device = context.allocate<std::byte>(static_cast<Index>(device_bytes));
    host.resize(host_bytes);
  }
};

template <class T>
class Vendors {
 public:
  Vendors(const Timer& timer, const Case& c) : timer_(timer), c_(c) {
    // Every operand here has an array of pointers beside its strides, and row order is a transposition.
    if (is_indirect_) c_.layout = Layout::padded;
    c_.order = Order::column;
    if (c.order == Order::row && c.routine == Routine::gemm) {
      std::swap(c_.m, c_.n);
      std::swap(c_.op_a, c_.op_b);
    }
    cusolverDnParams_t params = nullptr;
    check(cusolverDnCreateParams(&params), "cusolverDnCreateParams");
    params_.reset(params);
  }

  std::vector<Timing> run() && {
    switch (c_.routine) {
      case Routine::gemm:
        time_gemm();
        break;
      case Routine::eigcheck:
        time_two_gemms();
        break;
      case Routine::eigh:
      case Routine::eigvalsh:
        time_eigh();
        break;
      case Routine::lra:
      case Routine::lra_exact:
        time_geqrf();
        break;
      default:
        time_elimination();
    }
    return std::move(timings_);
  }

 private:
  using Step = std::function<void()>;
  static constexpr cudaDataType type = by_type<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);
  static constexpr cudaDataType real_type = by_type<Real<T>>(CUDA_R_32F, CUDA_R_64F);

  void time(
      const std::string& routine, const Step& work, const Step& restore = [] {}) {
    timings_.push_back({routine, timer_.median_ms(work, restore)});
  }

  void time_elimination() {
    constexpr Index largest_matinv = 32;
    const Matrices<T> a(context_, c_, c_.n, c_.n, Sample::random);
    const Matrices<T> x(context_, c_, c_.n,
                        c_.routine == Routine::inverse ? c_.n : std::max<Index>(1, c_.right_hand_sides), Sample::random,
                        1);
    time_batched_elimination(a, x);
    if (c_.batch <= std::max<Index>(1, c_.n / 16)) time_looped_elimination(a, x);
    if (c_.routine == Routine::inverse && c_.n <= largest_matinv) {
      const auto matinv =
          by_type<T>(cublasSmatinvBatched, cublasDmatinvBatched, cublasCmatinvBatched, cublasZmatinvBatched);
      a.restore();
      time("cuBLAS matinvBatched",
           [&] { check(matinv(blas_, c_.n, a.array(), a.ld(), x.array(), x.ld(), info_.get(), c_.batch), "matinv"); });
    }
  }

  /// Times those of the factorization and its use that the case includes.
  void time_steps(const std::string& library, const Matrices<T>& a, const Matrices<T>& x, const Step& factor,
                  const Step& use) {
    const bool factors = c_.routine != Routine::getrs;
    if (!factors) {
      a.restore();
      factor();
    }
    const auto work = [&] {
      if (factors) factor();
      if (c_.routine != Routine::getrf) use();
    };
    time(library, work, [&] {
      if (factors) a.restore();
      x.restore();
    });
  }

  void time_batched_elimination(const Matrices<T>& a, const Matrices<T>& x) {
    const auto getrf = by_type<T>(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched);
    const auto getri = by_type<T>(cublasSgetriBatched, cublasDgetriBatched, cublasCgetriBatched, cublasZgetriBatched);
    const auto getrs = by_type<T>(cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched, cublasZgetrsBatched);
    const Buffer<int> pivots = context_.allocate<int>(c_.n * c_.batch);
    const auto factor = [&] {
      check(getrf(blas_, c_.n, a.array(), a.ld(), pivots.get(), info_.get(), c_.batch), "getrf");
    };
    time_steps("cuBLAS, batched", a, x, factor, [&] {
      if (c_.routine == Routine::inverse) {
        check(getri(blas_, c_.n, a.array(), a.ld(), pivots.get(), x.array(), x.ld(), info_.get(), c_.batch), "getri");
      } else {
        int bad_argument = 0;
        check(getrs(blas_, vendor_op(c_.op_a), c_.n, c_.right_hand_sides, a.array(), a.ld(), pivots.get(), x.array(),
                    x.ld(), &bad_argument, c_.batch),
              "getrs");
      }
    });
  }

  /// One matrix after another, which wins for a few large ones. An inverse is a solve with n right-hand sides.
  void time_looped_elimination(const Matrices<T>& a, const Matrices<T>& x) {
    cusolverDnHandle_t solver = engine_.solver();
    const Buffer<Index> pivots = context_.allocate<Index>(c_.n * c_.batch);
    Workspace w;
    check(cusolverDnXgetrf_bufferSize(solver, params_.get(), c_.n, c_.n, type, a.at(0), a.ld(), type, &w.device_bytes,
                                      &w.host_bytes),
          "Xgetrf_bufferSize");
    w.allocate(context_);
    const auto factor = [&] {
      for (Index b = 0; b < c_.batch; ++b) {
        check(cusolverDnXgetrf(solver, params_.get(), c_.n, c_.n, type, a.at(b), a.ld(), pivots.get() + b * c_.n, type,
                               w.device.get(), w.device_bytes, w.host.data(), w.host_bytes, info_.get() + b),
              "Xgetrf");
      }
    };
    time_steps("cuSOLVER, in a loop", a, x, factor, [&] {
      for (Index b = 0; b < c_.batch; ++b) {
        check(cusolverDnXgetrs(solver, params_.get(), vendor_op(c_.op_a), c_.n, x.view().cols, type, a.at(b), a.ld(),
                               pivots.get() + b * c_.n, type, x.at(b), x.ld(), info_.get() + b),
              "Xgetrs");
      }
    });
  }

  void multiply(Op op_a, const Matrices<T>& a, Op op_b, const Matrices<T>& b, const Matrices<T>& c) {
    const auto gemm = by_type<T>(cublasSgemmStridedBatched, cublasDgemmStridedBatched, cublasCgemmStridedBatched,
                                 cublasZgemmStridedBatched);
    const auto one = cuda::vendor_scalar(T(1));
    const auto zero = cuda::vendor_scalar(T(0));
    if (is_indirect_) {
      const auto batched = by_type<T>(cublasSgemmBatched, cublasDgemmBatched, cublasCgemmBatched, cublasZgemmBatched);
      return check(batched(blas_, vendor_op(op_a), vendor_op(op_b), c_.m, c_.n, c_.k, &one, a.array(), a.ld(),
                           b.array(), b.ld(), &zero, c.array(), c.ld(), c_.batch),
                   "gemmBatched");
    }
    check(gemm(blas_, vendor_op(op_a), vendor_op(op_b), c_.m, c_.n, c_.k, &one, a.at(0), a.ld(), a.stride(), b.at(0),
               b.ld(), b.stride(), &zero, c.at(0), c.ld(), c.stride(), c_.batch),
          "gemm");
  }

  Matrices<T> operand(Index rows, Index cols, Op op, int seed) {
    if (op != Op::none) std::swap(rows, cols);
    return {context_, c_, rows, cols, Sample::random, seed};
  }

  void time_gemm() {
    const Matrices<T> a = operand(c_.m, c_.k, c_.op_a, 0);
    const Matrices<T> b = operand(c_.k, c_.n, c_.op_b, 1);
    const Matrices<T> c = operand(c_.m, c_.n, Op::none, 2);
    time("cuBLAS batched GEMM", [&] { multiply(c_.op_a, a, c_.op_b, b, c); });
  }

  /// A Z and Z^H Z, without the norms.
  void time_two_gemms() {
    const Matrices<T> a(context_, c_, c_.n, c_.n, hermitian_sample(c_));
    const Matrices<T> z = operand(c_.n, c_.n, Op::none, 1);
    const Matrices<T> c = operand(c_.n, c_.n, Op::none, 2);
    time("cuBLAS batched GEMM, twice", [&] {
      multiply(Op::none, a, Op::none, z, c);
      multiply(Op::conjugate_transpose, z, Op::none, z, c);
    });
  }

  void time_eigh() {
    constexpr Index largest_jacobi = 64;
    const Matrices<T> a(context_, c_, c_.n, c_.n, hermitian_sample(c_));
    const Buffer<Real<T>> values = context_.allocate<Real<T>>(c_.n * c_.batch);
    const auto job = c_.routine == Routine::eigh ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    time_syev(job, a, values.get());
    if (c_.n <= largest_jacobi) time_jacobi(job, a, values.get());
  }

  /// In slices, because it takes over 0.5 MiB of workspace for each matrix.
  void time_syev(cusolverEigMode_t job, const Matrices<T>& a, Real<T>* values) {
    cusolverDnHandle_t solver = engine_.solver();
    const Index slice = std::min<Index>(c_.batch, 16384);
    Workspace w;
    check(cusolverDnXsyevBatched_bufferSize(solver, params_.get(), job, lower, c_.n, type, a.at(0), a.ld(), real_type,
                                            values, type, &w.device_bytes, &w.host_bytes, slice),
          "XsyevBatched_bufferSize");
    w.allocate(context_);
    const auto work = [&] {
      for (Index b = 0; b < c_.batch; b += slice) {
        check(cusolverDnXsyevBatched(solver, params_.get(), job, lower, c_.n, type, a.at(b), a.ld(), real_type,
                                     values + b * c_.n, type, w.device.get(), w.device_bytes, w.host.data(),
                                     w.host_bytes, info_.get() + b, std::min(slice, c_.batch - b)),
              "XsyevBatched");
      }
    };
    time("cuSOLVER XsyevBatched", work, [&] { a.restore(); });
  }

  void time_jacobi(cusolverEigMode_t job, const Matrices<T>& a, Real<T>* values) {
    const auto query = by_type<T>(cusolverDnSsyevjBatched_bufferSize, cusolverDnDsyevjBatched_bufferSize,
                                  cusolverDnCheevjBatched_bufferSize, cusolverDnZheevjBatched_bufferSize);
    const auto syevj =
        by_type<T>(cusolverDnSsyevjBatched, cusolverDnDsyevjBatched, cusolverDnCheevjBatched, cusolverDnZheevjBatched);
    cusolverDnHandle_t solver = engine_.solver();
    syevjInfo_t settings = nullptr;
    check(cusolverDnCreateSyevjInfo(&settings), "cusolverDnCreateSyevjInfo");
    const cuda::Owned<syevjInfo_t, cusolverDnDestroySyevjInfo> owner(settings);
    int size = 0;
    const cusolverStatus_t status = query(solver, job, lower, c_.n, a.at(0), a.ld(), values, &size, settings, c_.batch);
    if (status != CUSOLVER_STATUS_SUCCESS || size < 0) return;  // the workspace's size overflows an int
    const Buffer<T> memory = context_.allocate<T>(size);
    const auto work = [&] {
      check(syevj(solver, job, lower, c_.n, a.at(0), a.ld(), values, vendor_cast(memory.get()), size, info_.get(),
                  settings, c_.batch),
            "syevjBatched");
    };
    time("cuSOLVER syevjBatched", work, [&] { a.restore(); });
  }

  /// No vendor routine finds a low-rank approximation. Unpivoted QR bounds the time of any pivoted one from below.
  void time_geqrf() {
    cusolverDnHandle_t solver = engine_.solver();
    const Index rows = std::exchange(c_.batch, 1);
    const Matrices<T> a(context_, c_, rows, c_.n, Sample::sphere);
    const Buffer<T> tau = context_.allocate<T>(c_.n);
    Workspace w;
    check(cusolverDnXgeqrf_bufferSize(solver, params_.get(), rows, c_.n, type, a.at(0), a.ld(), type, tau.get(), type,
                                      &w.device_bytes, &w.host_bytes),
          "Xgeqrf_bufferSize");
    w.allocate(context_);
    const auto work = [&] {
      check(cusolverDnXgeqrf(solver, params_.get(), rows, c_.n, type, a.at(0), a.ld(), type, tau.get(), type,
                             w.device.get(), w.device_bytes, w.host.data(), w.host_bytes, info_.get()),
            "Xgeqrf");
    };
    time("cuSOLVER Xgeqrf", work, [&] { a.restore(); });
  }

  const Timer& timer_;
  Case c_;
  bool is_indirect_ = c_.layout == Layout::pointers;
  Context& context_ = timer_.context;
  cuda::Engine& engine_ = static_cast<cuda::Engine&>(context_.engine());
  cublasHandle_t blas_ = engine_.blas();
  cuda::Owned<cusolverDnParams_t, cusolverDnDestroyParams> params_;
  Buffer<int> info_ = context_.allocate<int>(c_.batch);
  std::vector<Timing> timings_;
};

}  // namespace

std::vector<Timing> measure_vendors(const Timer& timer, const Case& c) {
  if (c.batch > std::numeric_limits<int>::max()) return {};
  return with_type(c, [&]<class T>(T) { return Vendors<T>(timer, c).run(); });
}

}  // namespace shoal::bench
