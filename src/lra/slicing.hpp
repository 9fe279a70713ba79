// Products of wide integers from int8 products. Each integer is cut into planes of one byte, and the sum of products
// is a weighted sum of the planes' int32 sums, modulo 2^128.
#pragma once

#include <array>
#include <cstdint>

#include "lra/view.hpp"
#include "shoal/lra.hpp"

namespace shoal::lowrank {

inline constexpr int most_bits = 53;
inline constexpr Index depth_unit = 256;                  ///< planes are padded to a multiple of these rows
inline constexpr Index most_depth = 131072 - depth_unit;  ///< rows whose int8 products cannot overflow an int32
inline constexpr int most_segments = 4;

using Uint128 = __uint128_t;

struct Slicing {
  static constexpr int most_planes = 16;
  static constexpr int most_products = 49;

  /// Planes are residues, and each is multiplied by itself. Otherwise they are digits, and every pair is multiplied.
  bool residues;
  int planes;
  std::array<int, most_planes> moduli;
  std::array<double, most_planes> reciprocals;  ///< of the moduli
  std::array<double, most_planes> fractions;    ///< weight / range
  std::array<Uint128, most_products> weights;
  Uint128 range;  ///< the product of the moduli

  [[nodiscard]] constexpr int products() const { return residues ? planes : planes * planes; }
};

/// For sums of `depth` products of integers up to 2^bits in size, rounded from vectors of at most this norm.
Slicing choose_slicing(Int8Scheme scheme, int bits, Index depth, double norm);

/// The sums of an upper triangle, packed by columns. Each is three words of 44 bits, the last one signed, so that
/// ranks can add them word by word. One more word counts the entries that broke their bounds.
struct Words {
  static constexpr int count = 3;
  static constexpr int bits = 44;
  std::int64_t* data;
  Index order;

  [[nodiscard]] constexpr Index entries() const { return order * (order + 1) / 2; }
  [[nodiscard]] constexpr Index size() const { return count * entries() + 1; }
  [[nodiscard]] constexpr std::int64_t* violations() const { return data + count * entries(); }
  [[nodiscard]] constexpr std::int64_t& operator()(int word, Index i, Index j) const {
    return data[word * entries() + j * (j + 1) / 2 + i];
  }
};

/// Each plane is a stack of segments of depth x width bytes, in column order.
struct Planes {
  std::int8_t* data;
  Index depth;
  Index width;
  Index segments;

  [[nodiscard]] constexpr Index segment_stride() const { return depth * width; }
  [[nodiscard]] constexpr Index stride() const { return segments * segment_stride(); }
};

/// Rounds a(i, j) * multipliers[j] to integers of at most `limit` and cuts them into planes, padded with zeros. The
/// parts of a complex column become neighbouring columns. Rows are shuffled, the same way in every column.
template <class V>
void quantize(Engine& engine, View<const V> a, const double* multipliers, double limit, const Slicing& slicing,
              Planes planes, std::int64_t* violations);

/// Adds a block column, given as the rows x cols sums of each segment of each product, from column `first` on.
void accumulate(Engine& engine, const std::int32_t* sums, Index rows, Index cols, Index first, Index segments,
                const Slicing& slicing, Words words);

/// Writes the whole Gram matrix, with row and column j divided by multipliers[j].
template <class V>
void read_words(Engine& engine, Words words, const double* multipliers, View<V> gram);

}  // namespace shoal::lowrank
