// Times lra, and measures |A - A[:, indices] X|_F / |A|_F in full.
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "core/matrix_ref.hpp"
#include "measure.hpp"
#include "operand.hpp"
#include "portable/team.hpp"
#include "probe.hpp"
#include "shoal/gemm.hpp"
#include "shoal/lra.hpp"

namespace shoal::bench {
namespace {

/// Rounds the floats in place to binary16, whose range they are within, and writes their bits to `halves`.
void round_to_half(Context& context, float* values, Half* halves, Index count) {
  for_each_team(context.engine(), count, 1, [=] SHOAL_PORTABLE(Team, Index i) {
    float scaled = values[i] * 0x1p-112F;  // the two exponents' fields now agree
    std::uint32_t bits = 0;
    std::memcpy(&bits, &scaled, sizeof bits);
    bits = (bits + 0x1000) & ~0x1fffU;
    std::memcpy(&scaled, &bits, sizeof bits);
    values[i] = scaled * 0x1p112F;
    halves[i].bits = static_cast<std::uint16_t>((bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff));
  });
}

template <class T>
void gather_columns(Context& context, MatrixBatch<T> from, const Index* indices, MatrixBatch<T> to) {
  for_each_team(context.engine(), to.rows * to.cols, 1, [=] SHOAL_PORTABLE(Team, Index item) {
    const Index i = item % to.rows;
    const Index j = item / to.rows;
    const bool exists = indices[j] >= 0 && indices[j] < from.cols;
    matrix_of(to, 0).set(i, j, exists ? matrix_of(from, 0)(i, indices[j]) : not_a_number<Value<T>>());
  });
}

template <class T>
double frobenius(Context& context, MatrixBatch<T> a) {
  const Buffer<double> squares = context.allocate<double>(a.cols);
  double* const to = squares.get();
  for_each_team(context.engine(), a.cols, a.rows, [=] SHOAL_PORTABLE(Team team, Index j) {
    double sum = 0;
    for (Index i = team.rank; i < a.rows; i += team.size) sum += squared_modulus(matrix_of(a, 0)(i, j));
    sum = team.sum(sum);
    if (team.rank == 0) to[j] = sum;
  });
  const std::vector<double> sums = to_host(context, squares, a.cols);
  return std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0));
}

/// Overwrites A.
template <class T>
double relative_error(Context& context, MatrixBatch<T> a, const LraResult<T>& result) {
  const Index rank = std::ssize(result.indices);
  const Buffer<Index> indices = context.allocate<Index>(rank);
  context.copy(result.indices.data(), rank, indices.get());
  const Buffer<T> memory = context.allocate<T>(a.rows * rank);
  const MatrixBatch<T> skeleton = packed(memory.get(), a.rows, rank, 1);
  gather_columns(context, a, indices.get(), skeleton);
  const double norm = frobenius(context, a);
  gemm(context, skeleton, result.x, a, {.alpha = -1, .beta = 1});
  return frobenius(context, a) / norm;
}

/// `data` is `a` itself, or the same values in half precision.
template <class T, class Data>
Measurement time_lra(const Timer& timer, const Case& c, MatrixBatch<T> a, MatrixBatch<Data> data, double tolerance) {
  LraOptions options;
  options.method = c.routine == Routine::lra_exact ? LraMethod::exact : LraMethod::automatic;
  if (c.checked) options.check = LraCheck::full;
  if (c.rank > 0) {
    options.max_rank = c.rank;
  } else {
    options.tolerance = tolerance;
  }
  LraResult<T> result;
  const double ms = timer.median_ms([&] { result = lra(timer.context, data, options); }, [&] { result = {}; });
  const double error = relative_error(timer.context, a, result);
  // At a fixed rank, the claim to verify is the estimate of the error.
  const double limit = c.rank > 0 ? std::max(tolerance, 2 * result.error) : tolerance;
  const std::string note = "rank " + std::to_string(result.indices.size());
  if (result.info != info::good || !(error <= limit)) {
    throw std::runtime_error("the approximation of " + note + " is wrong: info " + std::to_string(result.info) +
                             ", error " + std::to_string(error / limit) + " times the limit");
  }
  return {ms, error, note};
}

template <class T>
Measurement time_type(const Timer& timer, Case c) {
  const Index rows = std::exchange(c.batch, 1);
  if (c.layout == Layout::pointers) c.layout = Layout::padded;
  const Operand<T> operand(timer.context, c, rows, c.n, Sample::sphere);
  const MatrixBatch<T> a = operand.view();
  if constexpr (std::is_same_v<Real<T>, float>) {
    if (c.half) {
      using Data = std::conditional_t<is_complex<T>, ComplexHalf, Half>;
      const Buffer<Data> halves = timer.context.allocate<Data>(a.stride);
      round_to_half(timer.context, reinterpret_cast<float*>(a.data), reinterpret_cast<Half*>(halves.get()),
                    is_complex<T> ? 2 * a.stride : a.stride);
      return time_lra(timer, c, a, MatrixBatch<Data>{halves.get(), rows, c.n, 1, a.order, a.ld}, 1e-2);
    }
  }
  return time_lra(timer, c, a, a, std::is_same_v<Real<T>, float> ? 1e-5 : 1e-12);
}

}  // namespace

Measurement measure_approximation(const Timer& timer, const Case& c) {
  return with_type(c, [&]<class T>(T) { return time_type<T>(timer, c); });
}

}  // namespace shoal::bench
