// The vocabulary of the library: sizes, scalars, options and per-matrix outcomes.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace shoal {

using Index = std::int64_t;

enum class Device { cpu, gpu };
enum class Order { row, column };
enum class Op { none, transpose, conjugate_transpose };

/// The precision of the arithmetic; results keep the data's type. `data` is that of the operands.
enum class Precision { data, float32, float64 };

/// The part of a Hermitian matrix that is read. With `both`, the two triangles must agree.
enum class Triangle { both, lower, upper };

template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::complex<float>> ||
    std::same_as<T, std::complex<double>>;

template <class T>
struct ScalarTraits {
  using Real = T;
  template <class R>
  using WithReal = R;
};

template <class Part>
struct ScalarTraits<std::complex<Part>> {
  using Real = Part;
  template <class R>
  using WithReal = std::complex<R>;
};

template <class T>
using Real = typename ScalarTraits<T>::Real;

/// T in double precision.
template <class T>
using Wide = typename ScalarTraits<T>::template WithReal<double>;

/// T in single precision.
template <class T>
using Narrow = typename ScalarTraits<T>::template WithReal<float>;

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, Real<T>>;

/// The outcome for one matrix of order n. Besides these, 1..n names a pivot that is exactly zero, and n + 1 means
/// singular to working precision.
namespace info {
inline constexpr std::int32_t good = 0;
inline constexpr std::int32_t not_finite = -1;
inline constexpr std::int32_t not_hermitian = -2;
inline constexpr std::int32_t no_convergence = -3;
inline constexpr std::int32_t failed_check = -4;  ///< the result overflowed, or failed a check
}  // namespace info

}  // namespace shoal
