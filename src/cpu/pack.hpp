// Adjacent elements in one vector register.
#pragma once

#include <cstring>

#include "core/scalar.hpp"

// A second copy of the function with AVX2 and FMA, which the loader picks where the processor has them.
#if defined(__x86_64__) && !defined(__clang__)
#define SHOAL_VECTORISED [[gnu::target_clones("arch=x86-64-v3", "default"), gnu::flatten]]
#else
#define SHOAL_VECTORISED
#endif

namespace shoal::cpu {

template <class T>
struct Pack {
  static constexpr int bytes = 32;
  static constexpr int size = bytes / sizeof(T);
  using Parts [[gnu::vector_size(bytes)]] = Real<T>;

  Parts parts;

  void read(const T* from) { std::memcpy(&parts, from, bytes); }
  void write(T* to) const { std::memcpy(static_cast<void*>(to), &parts, bytes); }

  /// Adds `factor` times the elements at `x`.
  void add_multiple(const T* x, Value<T> factor) {
    Pack other;
    other.read(x);
    parts += other.parts * real_part(factor);
    if constexpr (is_complex<T>) {
      const Parts& p = other.parts;  // i (a + ib) = -b + ia
      if constexpr (size == 2) {
        parts += Parts{p[1], p[0], p[3], p[2]} * (Parts{-1, 1, -1, 1} * factor.im);
      } else {
        parts +=
            Parts{p[1], p[0], p[3], p[2], p[5], p[4], p[7], p[6]} * (Parts{-1, 1, -1, 1, -1, 1, -1, 1} * factor.im);
      }
    }
  }
};

}  // namespace shoal::cpu
