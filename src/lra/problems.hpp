// What the decomposition asks of a back end, besides GEMM and element-wise work.
#pragma once

#include <cstdint>

#include "lra/round.hpp"

namespace shoal::lowrank {

/// out = base - a^H b, summed in an order that depends only on the sizes. The columns of a and b are contiguous.
template <class V>
struct UpdateProblem {
  static constexpr int tile = sizeof(V) > 16 ? 2 : 4;
  using Tile = std::array<std::array<V, tile>, tile>;

  View<const V> base;
  View<const V> a;
  View<const V> b;
  View<V> out;

  /// The part of the tile of a^H b at (row, col) that comes from the rows first, first + step, ...
  [[nodiscard]] SHOAL_PORTABLE Tile products(Index row, Index col, int first, int step) const {
    std::array<const V*, tile> left;
    std::array<const V*, tile> right;
    for (int i = 0; i < tile; ++i) {
      left[i] = a.column(row + i < out.rows ? row + i : 0);
      right[i] = b.column(col + i < out.cols ? col + i : 0);
    }
    const int depth = static_cast<int>(a.rows);
    Tile sums{};
    std::array<std::array<V, 2>, tile> next{};  // read a step ahead, which hides a GPU's latency
    const auto read = [&](int t) {
      for (int i = 0; i < tile; ++i) next[i] = {left[i][t], right[i][t]};
    };
    if (first < depth) read(first);
    for (int t = first; t < depth; t += step) {
      const auto now = next;
      read(t + step < depth ? t + step : t);
      for (int j = 0; j < tile; ++j) {
        for (int i = 0; i < tile; ++i) sums[j][i] = add_inner_product(sums[j][i], now[i][0], now[j][1]);
      }
    }
    return sums;
  }

  SHOAL_PORTABLE void finish(Index i, Index j, V sum) const {
    if (i < out.rows && j < out.cols) out(i, j) = base(i, j) - sum;
  }
};

/// Cholesky with pivoting of the candidates' block. Fills the round's count, pivots and triangle, and may set `broken`.
template <class V>
struct FactorProblem {
  View<const V> block;  ///< in column order, without padding
  const Index* candidates;
  const Real<V>* remaining;
  PivotRule rule;
  Round<V>* round;

  /// Zero for a candidate that is a pivot already, or that repeats the first.
  [[nodiscard]] SHOAL_PORTABLE Real<V> first_diagonal(Index i) const {
    const bool repeats = i > 0 && candidates[i] == candidates[0];
    return repeats || static_cast<double>(remaining[candidates[i]]) == taken ? Real<V>{} : real_part(block(i, i));
  }

  /// Whether elimination has left nothing of a pivot that was given.
  [[nodiscard]] SHOAL_PORTABLE bool breaks_at(Index i, Real<V> pivot) const {
    return rule.given && !(static_cast<double>(pivot) > 0x1p-40 * static_cast<double>(real_part(block(i, i))));
  }
};

/// x = upper^-H x, for at most most_pivots<V> rows and a real diagonal. With `pivots`, x holds a round's new rows of
/// the factor: the pivots' columns become those of `upper`, earlier pivots' become zero, and `remaining` is updated.
template <class V>
struct SubstitutionProblem {
  View<const V> upper;
  View<V> x;
  const Index* pivots = nullptr;
  Real<V>* remaining = nullptr;

  /// Takes the squared norm of its new rows from column j's remaining diagonal. Returns whether it is a pivot.
  [[nodiscard]] SHOAL_PORTABLE bool account_for(Index j, bool new_pivot, Real<V> squares) const {
    const bool is_pivot = new_pivot || static_cast<double>(remaining[j]) == taken;
    const Real<V> rest = remaining[j] - squares;
    remaining[j] = is_pivot ? Real<V>(taken) : (static_cast<double>(rest) > 0 ? rest : Real<V>{});
    return is_pivot;
  }

  /// Row i of the pivot at this place in the round, which is -1 for the pivots of earlier rounds.
  [[nodiscard]] SHOAL_PORTABLE V pivot_entry(Index i, Index place) const { return i <= place ? upper(i, place) : V{}; }
};

/// The upper triangle of gram = y^H y. Both are in column order.
template <class V>
struct GramProblem {
  View<const V> y;
  View<V> gram;
};

/// A sparse sign embedding. Its rows form `parts` independent sketches of `groups` * 4 layers of `height` rows each.
/// A's rows are taken in runs of `height`, which go to the parts in turn. Each layer of that part receives the run
/// rotated by a random amount, with a random sign on each row.
struct SketchShape {
  static constexpr int layers = 4;
  static constexpr int most_height = 1024;
  int height;
  Index groups;
  Index parts;

  [[nodiscard]] constexpr Index part_rows() const { return groups * layers * height; }
  [[nodiscard]] constexpr Index rows() const { return parts * part_rows(); }
  [[nodiscard]] constexpr Index first_row(Index part, Index group) const {
    return (part * groups + group) * layers * height;
  }
};

/// How one run enters one group of layers.
struct RunMixing {
  std::uint64_t key;

  /// The row of the run that row r of a layer receives.
  [[nodiscard]] constexpr int source(int layer, int r, int height) const {
    const int rotated = r + static_cast<int>((static_cast<unsigned>(key >> (16 * layer)) & 0xffffU) * height >> 16);
    return rotated < height ? rotated : rotated - height;
  }

  /// Bit `layer` is the sign at row r of that layer. The hash is MurmurHash3's finalizer.
  [[nodiscard]] constexpr unsigned signs(int r) const {
    unsigned x = static_cast<unsigned>(key ^ (key >> 32)) + static_cast<unsigned>(r) * 0x9e3779b9U;
    x = (x ^ (x >> 16)) * 0x85ebca6bU;
    x = (x ^ (x >> 13)) * 0xc2b2ae35U;
    return x >> 28;
  }
};

/// y += S a, and adds the squared norms of a's columns to `squares`.
template <class V>
struct SketchProblem {
  View<const V> a;
  View<V> y;
  SketchShape shape;
  RandomStream random;
  double* squares;

  [[nodiscard]] constexpr RunMixing mixing(Index run, Index group) const {
    return {random.bits(run * shape.groups + group)};
  }

  /// The size of S's entries, which makes its columns unit vectors.
  [[nodiscard]] double entry() const { return 1 / std::sqrt(static_cast<double>(shape.groups * SketchShape::layers)); }
};

/// c = a^T b for `count` pairs of int8 matrices in column order, each `depth` rows high. Sizes are multiples of 16.
struct Int8Problem {
  const std::int8_t* a;
  Index a_stride;
  const std::int8_t* b;
  Index b_stride;
  std::int32_t* c;  ///< rows x cols each, in column order, without padding
  Index rows;
  Index cols;
  Index depth;
  Index count;
};

/// Waits for the engine, and copies whole 8-byte words to the host.
struct ReadBackProblem {
  const void* from;
  Index bytes;
  void* to;
};

}  // namespace shoal::lowrank
