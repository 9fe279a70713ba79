#include "portable/eigen_check.hpp"

#include <array>

#include "core/instantiate.hpp"
#include "portable/backend.hpp"
#include "portable/residual.hpp"
#include "portable/traverse.hpp"

#ifdef __CUDACC__
#include "portable/cuda/eigen_errors.cuh"
#endif

namespace shoal {
namespace {

/// Up to this order, plain loops beat the back ends' matrix products.
constexpr int largest_looped_order = 6;

SHOAL_PORTABLE bool is_wanted(const EigenCheck& check, Index b) {
  if (check.source == PairsFrom::caller) return true;
  return check.source == PairsFrom::solver ? has_result(check.info[b], 0) : check.info[b] == info::failed_check;
}

/// Chooses the scale, and writes the info of the caller's matrices and values.
template <Scalar T>
SHOAL_PORTABLE EigenSurvey survey(Team team, const Eigenpairs<T>& pairs, const EigenCheck& check, Index b,
                                  const Screening& screening) {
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
  return errors.of_all(team);
}

/// In a fixed order, so that the same input always gives the same bits.
SHOAL_PORTABLE EigenErrors add_up(Team team, const EigenErrors* parts, int count) {
  EigenErrors own;
  for (int k = team.rank; k < count; k += team.size) {
    const EigenErrors part = parts[k];
    own = {own.residual + part.residual, own.departure + part.departure, std::fmax(own.column, part.column)};
  }
  return own.of_all(team);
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
template <Scalar T, int across, bool small>
struct CheckOnChip {
  static constexpr bool by_warps = small;
  static constexpr int small_blocks = 7 - across;

  Eigenpairs<T> pairs;
  EigenCheck check;

  __device__ __forceinline__ void operator()(Team team, Index b, char* memory) const {
    EigenSurvey surveyed{};
    EigenErrors errors;
    if (is_wanted(check, b)) {
      const cuda::ResidentPairs<T, across> resident(team, pairs, b, reinterpret_cast<Value<Wide<T>>*>(memory));
      surveyed = survey(team, pairs, check, b, screen<4>(team, resident.matrix(), pairs.order()));
      if (surveyed.wanted) errors = resident.measure(surveyed);
    }
    judge(team, pairs, check, b, surveyed, errors);
  }
};

/// Says whether the matrices are small enough.
template <Scalar T>
bool check_on_chip(cuda::Engine& engine, const Eigenpairs<T>& pairs, const EigenCheck& check) {
  const int n = pairs.order();
  const Index bytes = 2 * cuda::Resident<T>::bytes_for(n);
  const bool fills_a_tile = is_complex<T> ? n > 56 && n <= 64 : n > 84;  // of EigenErrorsProblem, which is then quicker
  if (cuda::resident_teams(engine, bytes) == 0 || fills_a_tile) return false;
  const auto start = [&](const auto& work) { cuda::for_each_resident(engine, pairs.count, bytes, n, work); };
  if (n <= 8) {
    start(CheckOnChip<T, 1, true>{pairs, check});
  } else if (n <= 16) {
    start(CheckOnChip<T, 2, true>{pairs, check});
  } else if (n <= cuda::largest_resident_in_warp) {
    start(CheckOnChip<T, 3, true>{pairs, check});
  } else {
    start(CheckOnChip<T, 2, false>{pairs, check});
  }
  return true;
}
#endif

/// On a GPU several teams share the pass over a large matrix, which one could not read at the memory's speed.
template <Scalar T>
void survey_in_parts(Engine& engine, const Eigenpairs<T>& pairs, const EigenCheck& check, EigenSurvey* surveys) {
  const int n = pairs.order();
  const bool on_gpu = engine.device() == Device::gpu;
  const int band = on_gpu ? 128 : n;  // the rows and columns of a part
  const int strip = on_gpu ? 16 : n;
  const int strips = static_cast<int>(ceil_div(n, strip));
  const int parts = strips * static_cast<int>(ceil_div(n, band));
  const Index elements = on_gpu ? 64 * strip : Index{n} * n;  // eight members to a column
  const Buffer<Extremes<Real<T>>> memory = engine.allocate<Extremes<Real<T>>>(pairs.count * parts);
  Extremes<Real<T>>* const extremes = memory.get();
  for_each_team(engine, pairs.count * parts, elements, [=] SHOAL_PORTABLE(Team team, Index item) {
    if (!is_wanted(check, item / parts)) return;
    const int part = static_cast<int>(item % parts);
    const int top = part / strips * band;
    const Team all_strips{part % strips * team.size + team.rank, strips * team.size};
    const auto found =
        find_extremes<4>(all_strips, pairs.matrix(item / parts), std::min(top + band, n), top).of_all(team);
    if (team.rank == 0) extremes[item] = found;
  });
  for_each_team(engine, pairs.count, Index{4} * n, [=] SHOAL_PORTABLE(Team team, Index b) {
    EigenSurvey surveyed{};
    if (is_wanted(check, b)) {
      Extremes<Real<T>> own;
      for (int part = team.rank; part < parts; part += team.size) {
        const auto [largest, defect] = extremes[b * parts + part];
        own = {max_or_nan(own.largest, largest), std::fmax(own.defect, defect)};
      }
      surveyed = survey(team, pairs, check, b, screen(team, pairs.matrix(b), n, own));
    }
    if (team.rank == 0) surveys[b] = surveyed;
  });
}

}  // namespace

template <Scalar T>
void check_eigenpairs(Engine& engine, const Eigenpairs<T>& pairs, const EigenCheck& check) {
  const Index elements = pairs.a.rows * pairs.a.cols;
  if (pairs.order() <= largest_looped_order) {
    return for_each_team(engine, pairs.count, elements, [=] SHOAL_PORTABLE(Team team, Index b) {
      const EigenSurvey surveyed = is_wanted(check, b)
                                       ? survey(team, pairs, check, b, screen(team, pairs.matrix(b), pairs.order()))
                                       : EigenSurvey{};
      judge(team, pairs, check, b, surveyed,
            surveyed.wanted ? measure_by_loops(team, pairs, b, surveyed.exponent) : EigenErrors{});
    });
  }
#ifdef __CUDACC__
  if (engine.device() == Device::gpu && check_on_chip(static_cast<cuda::Engine&>(engine), pairs, check)) return;
#endif
  const Buffer<EigenSurvey> survey_memory = engine.allocate<EigenSurvey>(pairs.count);
  EigenSurvey* surveys = survey_memory.get();
  survey_in_parts(engine, pairs, check, surveys);
  const PartialErrors errors = run_on(engine, EigenErrorsProblem<T>{pairs, surveys});
  const EigenErrors* const parts = errors.parts.get();
  const int count = errors.per_matrix;
  for_each_team(engine, pairs.count, std::max(pairs.order(), 2 * count), [=] SHOAL_PORTABLE(Team team, Index b) {
    const EigenErrors total = surveys[b].wanted ? add_up(team, parts + b * count, count) : EigenErrors{};
    judge(team, pairs, check, b, surveys[b], total);
  });
}

#define SHOAL_CHECK_EIGENPAIRS(T) void check_eigenpairs(Engine&, const Eigenpairs<T>&, const EigenCheck&)
SHOAL_INSTANTIATE(SHOAL_CHECK_EIGENPAIRS);

}  // namespace shoal
