// Counter-based random numbers. A number depends only on its stream and its position, so any thread of any rank can
// draw it, in any order, and get the same bits.
#pragma once

#include <cstdint>

#include "core/scalar.hpp"

namespace shoal {

/// SplitMix64's sequence (Steele, Lea and Flood), entered at any position.
class RandomStream {
 public:
  constexpr explicit RandomStream(std::uint64_t seed) : key_(mix(seed)) {}

  /// An independent stream for each id.
  [[nodiscard]] constexpr RandomStream fork(Index id) const { return RandomStream(bits(id)); }

  [[nodiscard]] constexpr std::uint64_t bits(Index position) const {
    constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;
    return mix(key_ + (static_cast<std::uint64_t>(position) + 1) * golden_gamma);
  }

  /// Uniform in [0, 1).
  [[nodiscard]] constexpr double uniform(Index position) const {
    return static_cast<double>(static_cast<std::int64_t>(bits(position) >> 11)) * 0x1p-53;
  }

  /// A double or a Complex<double> whose parts are uniform in [-0.5, 0.5).
  template <class V>
  [[nodiscard]] constexpr V centered(Index position) const {
    return from_parts<V>(uniform(2 * position) - 0.5, uniform(2 * position + 1) - 0.5);
  }

  /// A number of modulus 1: a sign, or a point of the unit circle.
  template <class V>
  [[nodiscard]] constexpr V phase(Index position) const {
    const double sign = uniform(2 * position) < 0.5 ? -1 : 1;
    const double t = is_complex<V> ? 2 * uniform(2 * position + 1) - 1 : 0;  // the tangent of half the angle
    return from_parts<V>(1 - t * t, 2 * t) * (sign / (1 + t * t));
  }

 private:
  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  std::uint64_t key_;
};

}  // namespace shoal
