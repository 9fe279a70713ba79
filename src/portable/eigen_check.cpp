#include "portable/eigen_check.hpp"

#include <array>

#include "core/instantiate.hpp"
#include "portable/backend.hpp"
#include "portable/residual.hpp"
#include "portable/traverse.hpp"

#ifdef __CUDACC__
#include "cuda/eigh/errors_in_warp.cuh"
#endif

namespace shoal {
namespace {

/// Up to this order, plain loops beat the back ends' matrix products.
constexpr int largest_looped_order = 6;

/// Chooses the scale, and writes the info of the caller's matrices and values.
template <int at_once, Scalar T>
SHOAL_PORTABLE EigenSurvey survey(Team team, const Eigenpairs<T>& pairs, const EigenCheck& check, Index b) {
  if (check.source == PairsFrom::solver && !has_result(check.info[b], 0)) return {};
  if (check.source == PairsFrom::retry && check.info[b] != info::failed_check) return {};
  const Screening screening = screen<at_once>(team, pairs.matrix(b), pairs.order());
  double largest = 0;
  for (int j = team.rank; j < pairs.pairs(); j += team.size) {
    largest = max_or_nan<double>(largest, std::fabs(pairs.w.vector(b)[j]));
  }
  largest = team.max(largest);
  if (check.source == PairsFrom::caller) {
    std::int32_t code = is_finite(largest) ? screening.info : info::not_finite;
    if (code == info::not_hermitian && !all_finite(team, pairs.z, b)) code = info::not_finite;
    if (team.rank == 0) check.info[b] = code;
    if (code != info::good) return {};
  }
  const int exponent = leading_exponent(std::fmax(largest, screening.largest));
  return {exponent, screening.exact, true, scaled(largest, -exponent)};
}

template <Scalar T>
SHOAL_PORTABLE EigenErrors measure_by_loops(Team team, const Eigenpairs<T>& pairs, Index b, int exponent) {
  using V = Value<Wide<T>>;
  const HermitianRef<T> a = pairs.matrix(b);
  const auto z = [stored = matrix_of(pairs.z, b)](int i, int j) { return static_cast<V>(stored(i, j)); };
  const PowerOfTwo<double> to_unit(-exponent);
  const int n = pairs.order();
  EigenErrors errors;
  for (int i = team.rank; i < n; i += team.size) {
    std::array<V, largest_looped_order> row{};
    double row_squared = 0;
    for (int k = 0; k < largest_looped_order; ++k) {
      if (k < n) row[k] = to_unit(a.template at<V>(i, k));
      row_squared += squared_modulus(row[k]);
    }
    errors.column = std::fmax(errors.column, row_squared);
    for (int j = 0; j < pairs.pairs(); ++j) {
      V residual = z(i, j) * -to_unit(static_cast<double>(pairs.w.vector(b)[j]));
      V departure = i == j ? -1 : 0;
      for (int k = 0; k < largest_looped_order; ++k) {
        if (k < n) residual = multiply_add(row[k], z(k, j), residual);
        if (k < n && i <= j) departure = multiply_add(conjugate(z(k, i)), z(k, j), departure);
      }
      errors.residual += squared_modulus(residual);
      errors.departure += (i == j ? 1 : 2) * squared_modulus(departure);
    }
  }
  return {team.sum(errors.residual), team.sum(errors.departure), team.max(errors.column)};
}

/// `errors` is read only for a matrix that was measured.
template <Scalar T>
SHOAL_PORTABLE void judge(Team team, const Eigenpairs<T>& pairs, const EigenCheck& check, Index b,
                          const EigenSurvey& surveyed, const EigenErrors& errors) {
  double residual = not_a_number<double>();
  double orthogonality = not_a_number<double>();
  if (surveyed.wanted) {
    residual = ratio(std::sqrt(errors.residual), std::fmax(surveyed.largest_value, std::sqrt(errors.column)));
    orthogonality = std::sqrt(errors.departure);
    const bool passed = residual <= check.residual_limit && orthogonality <= check.orthogonality_limit;
    const bool unfit = check.source == PairsFrom::caller && !is_finite(orthogonality) && !all_finite(team, pairs.z, b);
    const std::int32_t failure = unfit ? info::not_finite : info::failed_check;
    if (unfit) residual = orthogonality = not_a_number<double>();
    if (team.rank == 0) check.info[b] = passed ? info::good : failure;
  } else if (check.source == PairsFrom::retry && has_result(check.info[b], 0)) {
    return;
  }
  if (team.rank == 0 && check.residual != nullptr) check.residual[b] = residual;
  if (team.rank == 0 && check.orthogonality != nullptr) check.orthogonality[b] = orthogonality;
}

#ifdef __CUDACC__
constexpr int warps_per_block = 4;

template <int most_pairs, Scalar T>
__global__ void __launch_bounds__(warps_per_block* cuda::warp_size,
                                  most_pairs * sizeof(Wide<T>) <= 128 ? (is_complex<T> ? 8 : 6) : 4)
    check_in_warp_kernel(Eigenpairs<T> pairs, EigenCheck check) {
  const Index b = Index{blockIdx.x} * warps_per_block + cuda::warp_in_block();
  if (b >= pairs.count) return;
  const Team warp{cuda::lane_in_warp(), cuda::warp_size};
  const EigenSurvey surveyed = survey<4>(warp, pairs, check, b);
  judge(warp, pairs, check, b, surveyed,
        surveyed.wanted ? cuda::eigen::measure_in_warp<most_pairs>(pairs, b, surveyed) : EigenErrors{});
}

/// Says whether the matrices are small enough.
template <Scalar T>
bool check_in_warps(cuda::Engine& engine, const Eigenpairs<T>& pairs, const EigenCheck& check) {
  const int n = pairs.order();
  if (n > (is_complex<T> ? 24 : 32)) return false;
  cuda::launch(engine,
               n <= 8    ? check_in_warp_kernel<8, T>
               : n <= 16 ? check_in_warp_kernel<16, T>
                         : check_in_warp_kernel<32, T>,
               {ceil_div(pairs.count, warps_per_block), warps_per_block * cuda::warp_size}, pairs, check);
  return true;
}
#endif

}  // namespace

template <Scalar T>
void check_eigenpairs(Engine& engine, const Eigenpairs<T>& pairs, const EigenCheck& check) {
  const Index elements = pairs.a.rows * pairs.a.cols;
  if (pairs.order() <= largest_looped_order) {
    return for_each_team(engine, pairs.count, elements, [=] SHOAL_PORTABLE(Team team, Index b) {
      const EigenSurvey surveyed = survey<1>(team, pairs, check, b);
      judge(team, pairs, check, b, surveyed,
            surveyed.wanted ? measure_by_loops(team, pairs, b, surveyed.exponent) : EigenErrors{});
    });
  }
#ifdef __CUDACC__
  if (engine.device() == Device::gpu && check_in_warps(static_cast<cuda::Engine&>(engine), pairs, check)) return;
#endif
  const Buffer<EigenSurvey> survey_memory = engine.allocate<EigenSurvey>(pairs.count);
  const Buffer<EigenErrors> error_memory = engine.allocate<EigenErrors>(pairs.count);
  EigenSurvey* surveys = survey_memory.get();
  EigenErrors* errors = error_memory.get();
  for_each_team(engine, pairs.count, elements / 4, [=] SHOAL_PORTABLE(Team team, Index b) {
    const EigenSurvey surveyed = survey<4>(team, pairs, check, b);
    if (team.rank == 0) surveys[b] = surveyed;
  });
  run_on(engine, EigenErrorsProblem<T>{pairs, surveys, errors});
  for_each_team(engine, pairs.count, pairs.order(),
                [=] SHOAL_PORTABLE(Team team, Index b) { judge(team, pairs, check, b, surveys[b], errors[b]); });
}

#define SHOAL_CHECK_EIGENPAIRS(T) void check_eigenpairs(Engine&, const Eigenpairs<T>&, const EigenCheck&)
SHOAL_INSTANTIATE(SHOAL_CHECK_EIGENPAIRS);

}  // namespace shoal
