// From doubles to int8 planes, from the planes' products to multi-word sums, and from those back to floating point.
#include <cstring>

#include "lra/instantiate.hpp"
#include "lra/portable/for_each_element.hpp"
#include "lra/slicing.hpp"

namespace shoal::lowrank {
namespace {

constexpr std::int64_t word_mask = (std::int64_t{1} << Words::bits) - 1;

/// The low bits of a b rounded to an integer, for |a b| < 2^51.
SHOAL_PORTABLE std::uint32_t low_bits_of_product(double a, double b) {
  const double shifted = std::fma(a, b, 0x1.8p52);
  std::uint64_t bits = 0;
  std::memcpy(&bits, &shifted, sizeof bits);
  return static_cast<std::uint32_t>(bits);
}

/// The low bytes of four words, side by side.
SHOAL_PORTABLE std::uint32_t pack_bytes(const std::uint32_t* x) {
#ifdef __CUDA_ARCH__
  return __byte_perm(__byte_perm(x[0], x[1], 0x40), __byte_perm(x[2], x[3], 0x40), 0x5410);
#else
  return (x[0] & 0xffU) | (x[1] & 0xffU) << 8 | (x[2] & 0xffU) << 16 | x[3] << 24;
#endif
}

/// A team of 32 takes depth_unit rows of one real column, and each member writes eight bytes of every plane.
struct Quantize {
  static constexpr int members = 32;
  static constexpr int run = depth_unit / members;

  View<const double> a;  ///< the real parts
  int parts;
  const double* multipliers;
  double limit;
  Slicing slicing;
  Planes planes;
  std::int64_t* violations;

  [[nodiscard]] SHOAL_PORTABLE std::array<double, run> integers(Index first, Index column) const {
    std::array<double, run> values{};
    const Index j = column >> (parts - 1);
    if (j >= a.cols) return values;
    const double* from = a.data + j * a.col_step + (column & (parts - 1));
    for (int i = 0; i < run; ++i) {
      const Index row = first + i * members;
      if (row < a.rows) values[i] = from[row * a.row_step];
    }
    bool within = true;
    for (double& value : values) {
      value = std::rint(value * multipliers[j]);
      within = within && std::fabs(value) <= limit;
    }
    if (within) return values;
    *violations = 1;
    return {};
  }

  SHOAL_PORTABLE void write(std::int8_t* to, const std::array<std::uint32_t, run>& bytes) const {
    *reinterpret_cast<std::uint64_t*>(to) = std::uint64_t{pack_bytes(&bytes[4])} << 32 | pack_bytes(bytes.data());
  }

  /// A residue x - m round(x / m) lies in -128..127, so the low bytes of x and of the quotient give it.
  SHOAL_PORTABLE void cut(const std::array<double, run>& values, std::int8_t* to) const {
    constexpr std::uint64_t bias = 0x8080808080808080;  // balances the digits about zero
    std::array<std::uint64_t, run> whole;
    for (int i = 0; i < run; ++i) whole[i] = static_cast<std::int64_t>(values[i]);
    std::array<std::uint32_t, run> bytes;
    for (int plane = 0; plane < slicing.planes; ++plane, to += planes.stride()) {
      if (slicing.residues) {
        const std::uint32_t modulus = slicing.moduli[plane];
        for (int i = 0; i < run; ++i) {
          bytes[i] = static_cast<std::uint32_t>(whole[i]) -
                     modulus * low_bits_of_product(values[i], slicing.reciprocals[plane]);
        }
      } else {
        for (int i = 0; i < run; ++i) bytes[i] = static_cast<std::uint32_t>(((whole[i] + bias) ^ bias) >> 8 * plane);
      }
      write(to, bytes);
    }
  }

  /// Neighbouring teams follow the contiguous direction of a.
  SHOAL_PORTABLE void operator()(Team team, Index item) const {
    const auto units = static_cast<unsigned>(planes.depth / depth_unit);  // of one segment
    const bool by_columns = a.row_step == parts;
    const Index fastest = by_columns ? units * planes.segments : planes.width;
    const Index slow = item / fastest;
    const Index fast = item - slow * fastest;
    const auto unit = static_cast<unsigned>(by_columns ? fast : slow);
    const Index column = by_columns ? slow : fast;
    std::int8_t* const to =
        planes.data + unit / units * planes.segment_stride() + column * planes.depth + unit % units * depth_unit;
    for (int member = team.rank; member < members; member += team.size) {
      cut(integers(unit * depth_unit + member, column), to + member * run);
    }
  }
};

struct Accumulate {
  const std::int32_t* sums;
  Index rows;
  Index cols;
  Index first;
  Index segments;
  Slicing slicing;
  Words words;

  /// The true sum is under half the range in size, so the nearest multiple of the range is the one to take away.
  [[nodiscard]] SHOAL_PORTABLE __int128_t combine(Index i, Index j) const {
    Uint128 total = 0;
    double ranges = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int product = 0; product < slicing.products(); ++product) {
      const std::int32_t* const of_segments = sums + (product * segments * cols + j) * rows + i;
      std::int32_t sum = *of_segments;
      for (int segment = 1; segment < most_segments; ++segment) {
        if (segment < segments) sum += of_segments[segment * cols * rows];
      }
      total += static_cast<Uint128>(sum) * slicing.weights[product];
      if (slicing.residues) ranges += sum * slicing.fractions[product];
    }
    const auto multiple = static_cast<std::int64_t>(std::rint(ranges));
    return static_cast<__int128_t>(total - static_cast<Uint128>(multiple) * slicing.range);
  }

  SHOAL_PORTABLE void operator()(Index i, Index j) const {
    const Index column = first + j;
    if (i > column || column >= words.order) return;
    __int128_t carry = combine(i, j);
    for (int word = 0; word < Words::count; ++word) {
      carry += words(word, i, column);
      const auto low = static_cast<std::int64_t>(carry);
      words(word, i, column) = word + 1 < Words::count ? low & word_mask : low;
      carry >>= Words::bits;
    }
  }
};

template <class V>
struct ReadWords {
  Words words;
  const double* multipliers;
  View<V> gram;

  [[nodiscard]] SHOAL_PORTABLE std::int64_t symmetric(int word, Index i, Index j) const {
    return i <= j ? words(word, i, j) : words(word, j, i);
  }

  /// Entry (i, j) plus `sign` times entry (k, l). Carrying first makes the rounding depend on the value alone.
  [[nodiscard]] SHOAL_PORTABLE DoubleDouble value(Index i, Index j, int sign, Index k, Index l) const {
    std::array<double, Words::count> parts;
    std::int64_t carry = 0;
    for (int word = 0; word < Words::count; ++word) {
      carry += symmetric(word, i, j) + (sign == 0 ? 0 : sign * symmetric(word, k, l));
      parts[word] = static_cast<double>(word + 1 < Words::count ? carry & word_mask : carry);
      carry >>= Words::bits;
    }
    constexpr auto base = static_cast<double>(word_mask + 1);
    return exact_sum(parts[2] * base * base, parts[1] * base) + parts[0];
  }

  SHOAL_PORTABLE void operator()(Index i, Index j) const {
    const double row_unit = 1 / multipliers[i];
    const double col_unit = 1 / multipliers[j];
    const auto scaled = [=](DoubleDouble x) {
      return static_cast<Real<V>>(DoubleDouble(x.high * row_unit * col_unit, x.low * row_unit * col_unit));
    };
    if constexpr (is_complex<V>) {
      gram(i, j) = {scaled(value(2 * i, 2 * j, 1, 2 * i + 1, 2 * j + 1)),
                    scaled(value(2 * i, 2 * j + 1, -1, 2 * i + 1, 2 * j))};
    } else {
      gram(i, j) = scaled(value(i, j, 0, 0, 0));
    }
  }
};

}  // namespace

template <class V>
void quantize(Engine& engine, View<const V> a, const double* multipliers, double limit, const Slicing& slicing,
              Planes planes, std::int64_t* violations) {
  constexpr int parts = is_complex<V> ? 2 : 1;
  const View<const double> reals{reinterpret_cast<const double*>(a.data), a.rows, a.cols, parts * a.row_step,
                                 parts * a.col_step};
  for_each_team(engine, planes.stride() / depth_unit, depth_unit,
                Quantize{reals, parts, multipliers, limit, slicing, planes, violations});
}

void accumulate(Engine& engine, const std::int32_t* sums, Index rows, Index cols, Index first, Index segments,
                const Slicing& slicing, Words words) {
  for_each_element(engine, rows, cols, Accumulate{sums, rows, cols, first, segments, slicing, words},
                   segments > 1 ? 1 : 4);
}

template <class V>
void read_words(Engine& engine, Words words, const double* multipliers, View<V> gram) {
  for_each_element(engine, gram.rows, gram.cols, ReadWords<V>{words, multipliers, gram});
}

#define SHOAL_QUANTIZE(V) \
  void quantize(Engine&, View<const V>, const double*, double, const Slicing&, Planes, std::int64_t*)
SHOAL_INSTANTIATE_WORKING(SHOAL_QUANTIZE);
#define SHOAL_READ_WORDS(V) void read_words(Engine&, Words, const double*, View<V>)
SHOAL_INSTANTIATE_FACTORS(SHOAL_READ_WORDS);

}  // namespace shoal::lowrank
