#include "portable/cuda/residual_on_chip.hpp"

#include "core/instantiate.hpp"
#include "cuda/common/accumulator.cuh"
#include "cuda/common/cursor.cuh"
#include "cuda/getrs/interchanges.cuh"
#include "portable/cuda/resident.cuh"

namespace shoal::cuda {
namespace {

/// Below this a warp is too much for one matrix.
constexpr Index least_order = 6;

/// Two matrices, and two tables of rows.
template <Scalar T>
constexpr Index team_bytes(Index n) {
  return 2 * (Resident<T>::bytes_for(n) + round_up(n, 4) * Index{sizeof(int)});
}

/// A and its result in shared memory, in double.
template <Scalar T>
struct ResidentResult {
  using V = Value<Wide<T>>;

  Team team;
  int n;
  Resident<T> a;
  Resident<T> result;

  __device__ ResidentResult(Team members, char* memory, const MatrixBatch<const T>& inputs,
                            const MatrixBatch<const T>& results, Index b)
      : team(members), n(static_cast<int>(inputs.rows)), a(reinterpret_cast<V*>(memory), n), result(a.after(n), n) {
    a.start_reading(team, inputs, b);
    result.start_reading(team, results, b);
    commit_copies();
    await_copies();
    a.widen(team, inputs, b);
    result.widen(team, results, b);
    team.sync();
  }

  [[nodiscard]] __device__ __forceinline__ double norm1(const Resident<T>& matrix) const {
    double largest = 0;
#pragma unroll 1
    for (int first = team.rank / warp_size * 8; first < n; first += team.size / 4) {
      const V* const column = &matrix(0, min(first + lane_in_warp() / 4, n - 1));
      double sum = 0;
      for (int i = lane_in_warp() % 4; i < n; i += 4) sum += magnitude(column[i]);
      largest = max_or_nan(largest, group_sum<4>(sum));
    }
    return team.max(largest);
  }

  /// |target - P Q|_1, where a warp takes a strip of `across` times 8 columns. `terms` says which parts of the two
  /// matrices are P and Q, and gives the target.
  template <int across, class Terms>
  [[nodiscard]] __device__ __forceinline__ double distance(Resident<T> p, Resident<T> q, const Terms& terms) const {
    using Tile = Accumulator<V>;
    constexpr int high = Tile::rows_per_lane;
    const int g = lane_in_warp() / 4;
    const int t = lane_in_warp() % 4;
    double largest = 0;
#pragma unroll 1
    for (int left = team.rank / warp_size * 8 * across; left < n; left += team.size / 4 * across) {
      double sums[across][2] = {};
#pragma unroll 1
      for (int top = 0; top < n; top += Tile::rows) {
        Cursor<V, high> rows(&p(0, t), 1, top + g, 8, n);
        Cursor<V, across> columns(&q(t, 0), q.pitch(), left + g, 8, n);
        Tile tiles[across];
        const auto step = [&](int k, bool inside) {
          V x[high];
          V y[across];
          rows.next(x, 4 * p.pitch(), inside);
          columns.next(y, 4, inside);
#pragma unroll
          for (int half = 0; half < high; ++half) x[half] = terms.of_p(x[half], top + 8 * half + g, k);
#pragma unroll
          for (int e = 0; e < across; ++e) tiles[e].add_product(x, terms.of_q(y[e], k, left + 8 * e + g));
        };
        const int depth = Terms::triangular ? min(n, min(top + Tile::rows, left + 8 * across)) : n;
        int k = t;
#pragma unroll 4
        for (; k - t + 4 < depth; k += 4) step(k, true);
        step(k, k < depth);
#pragma unroll
        for (int e = 0; e < across; ++e) {
          Tile::for_each([&](int half, int side) {
            const int i = top + 8 * half + g;
            const int j = left + 8 * e + 2 * t + side;
            const double size = magnitude(terms.target(min(i, n - 1), min(j, n - 1)) - tiles[e].get(half, side));
            sums[e][side] += i < n && j < n ? size : 0;
          });
        }
      }
#pragma unroll
      for (int e = 0; e < 2 * across; ++e) {
        double sum = sums[e / 2][e % 2];
#pragma unroll
        for (int lanes = 4; lanes < warp_size; lanes *= 2) sum += shuffle_xor(sum, lanes);
        largest = max_or_nan(largest, sum);
      }
    }
    return team.max(largest);
  }
};

template <class V>
struct InverseTerms {
  static constexpr bool triangular = false;

  __device__ V of_p(V x, int /*i*/, int /*k*/) const { return x; }
  __device__ V of_q(V x, int /*k*/, int /*j*/) const { return x; }
  __device__ V target(int i, int j) const { return i == j ? 1 : 0; }
};

/// L and U from one matrix, and P A. U and A are scaled, so that nothing overflows or underflows.
template <Scalar T>
struct FactorTerms {
  using V = Value<Wide<T>>;
  static constexpr bool triangular = true;

  const Resident<T>& a;
  const int* origins;
  PowerOfTwo<double> scale;

  __device__ V of_p(V x, int i, int k) const { return i > k ? x : V(i == k ? 1 : 0); }
  __device__ V of_q(V x, int k, int j) const { return k <= j ? scale(x) : V(0); }
  __device__ V target(int i, int j) const { return scale(a(origins[i], j)); }
};

template <Scalar T>
struct Results {
  MatrixBatch<const T> a;
  MatrixBatch<const T> result;
  VectorBatch<const std::int32_t> pivots;
  Check check;
};

template <Scalar T, int across, bool small>
struct CheckInverse : Results<T> {
  static constexpr bool by_warps = small;
  static constexpr int small_blocks = 6;

  __device__ __forceinline__ void operator()(Team team, Index b, char* memory) const {
    const ResidentResult<T> held(team, memory, this->a, this->result, b);
    const double denominator = wide_norm1(team, this->a, b, held.norm1(held.a))
                                   .times(wide_norm1(team, this->result, b, held.norm1(held.result)));
    Resident<T> p = held.result;
    Resident<T> q = held.a;
    double residual = not_a_number<double>();
#pragma unroll 1
    for (int side = 0; side < 2 && !(residual <= this->check.threshold); ++side) {
      const double distance = held.template distance<across>(p, q, InverseTerms<Value<Wide<T>>>{});
      p = held.a;
      q = held.result;
      residual = std::fmin(residual, ratio(distance, denominator));
    }
    if (team.rank == 0) this->check.record(b, residual);
  }
};

template <Scalar T, int across, bool small>
struct CheckFactors : Results<T> {
  static constexpr bool by_warps = small;
  static constexpr int small_blocks = 6;

  __device__ __forceinline__ void operator()(Team team, Index b, char* memory) const {
    const auto n = static_cast<int>(this->a.rows);
    if (team.rank < n) prefetch_to_l2(this->pivots.vector(b) + team.rank);
    const ResidentResult<T> held(team, memory, this->a, this->result, b);
    int* const origins = reinterpret_cast<int*>(held.result.after(n));
    const auto sync = [team] { team.sync(); };
    tabulate_interchanges(this->pivots.vector(b), n, Interchange::before, team.rank, team.size, sync,
                          origins + round_up(n, 4), origins);
    const WideNorm norm = wide_norm1(team, this->a, b, held.norm1(held.a));
    const FactorTerms<T> terms{held.a, origins, PowerOfTwo<double>(-norm.exponent)};
    const double distance = held.template distance<across>(held.result, held.result, terms);
    if (team.rank == 0) this->check.record(b, ratio(distance, norm.mantissa));
  }
};

template <template <class, int, bool> class Work, Scalar T>
void start(shoal::Engine& engine, const Results<T>& results) {
  const Index n = results.a.rows;
  const auto run = [&](const auto& work) {
    for_each_resident(static_cast<Engine&>(engine), results.result.count, team_bytes<T>(n), ceil_div(n, 8), work);
  };
  if (n <= 8) return run(Work<T, 1, true>{results});
  if (n <= largest_resident_in_warp) return run(Work<T, 2, true>{results});
  constexpr int across = is_complex<T> ? 1 : 2;
  run(Work<T, across, false>{results});
}

}  // namespace

template <Scalar T>
bool checks_on_chip(shoal::Engine& engine, Index n) {
  return engine.device() == Device::gpu && n >= least_order &&
         resident_teams(static_cast<Engine&>(engine), team_bytes<T>(n)) > 0;
}

template <Scalar T>
void check_inverse_on_chip(shoal::Engine& engine, MatrixBatch<const T> a, MatrixBatch<const T> x, Check check) {
  start<CheckInverse>(engine, Results<T>{a, x, {}, check});
}

template <Scalar T>
void check_factors_on_chip(shoal::Engine& engine, MatrixBatch<const T> a, MatrixBatch<const T> lu,
                           VectorBatch<const std::int32_t> pivots, Check check) {
  start<CheckFactors>(engine, Results<T>{a, lu, pivots, check});
}

// NOLINTBEGIN(bugprone-macro-parentheses): types
#define SHOAL_CHECKS(T) bool checks_on_chip<T>(shoal::Engine&, Index)
#define SHOAL_INVERSE(T) void check_inverse_on_chip(shoal::Engine&, MatrixBatch<const T>, MatrixBatch<const T>, Check)
#define SHOAL_FACTORS(T)                                                                 \
  void check_factors_on_chip(shoal::Engine&, MatrixBatch<const T>, MatrixBatch<const T>, \
                             VectorBatch<const std::int32_t>, Check)
// NOLINTEND(bugprone-macro-parentheses)
SHOAL_INSTANTIATE(SHOAL_CHECKS);
SHOAL_INSTANTIATE(SHOAL_INVERSE);
SHOAL_INSTANTIATE(SHOAL_FACTORS);

}  // namespace shoal::cuda
