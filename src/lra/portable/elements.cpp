#include "lra/elements.hpp"

#include <cstdlib>
#include <cstring>
#include <limits>
#include <numbers>

#include "lra/instantiate.hpp"
#include "lra/portable/for_each_element.hpp"
#include "shoal/lra.hpp"

namespace shoal::lowrank {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Moves the bits into a float, whose exponent is then too small by 112, subnormal numbers included.
SHOAL_PORTABLE double widen(Half x) {
  constexpr std::uint32_t exponent = 0x7c00;
  if ((x.bits & exponent) == exponent) return infinity;  // NaN is refused alike
  const std::uint32_t bits = (x.bits & 0x8000U) << 16 | (x.bits & 0x7fffU) << 13;
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return static_cast<double>(value) * 0x1p112;
}

/// The element in at least double precision.
template <class T>
SHOAL_PORTABLE auto read(const T& element) {
  if constexpr (std::is_same_v<T, Half>) {
    return widen(element);
  } else if constexpr (std::is_same_v<T, ComplexHalf>) {
    return Complex<double>(widen(element.real), widen(element.imag));
  } else if constexpr (Scalar<T>) {
    return static_cast<Wide<Value<T>>>(load(&element));
  } else {
    return element;
  }
}

template <class T, class V>
SHOAL_PORTABLE void write(T& element, V x) {
  const auto value = from_parts<Value<T>>(static_cast<Real<T>>(real_part(x)), static_cast<Real<T>>(imag_part(x)));
  if constexpr (Scalar<T>) {
    store(&element, value);
  } else {
    element = value;
  }
}

template <class From, class To>
struct CopyElement {
  View<const From> from;
  View<To> to;
  Transform transform;

  SHOAL_PORTABLE void operator()(Index i, Index j) const {
    auto x = read(from(i, j));
    if (transform.scale != 1) x = x * transform.scale;
    write(to(i, j), transform.conjugate ? conjugate(x) : x);
  }
};

enum class Measure { squares, sum, largest };

/// Reduces a piece of a column, into its element of `out` or, where that is null, of `partial`.
template <class V>
struct ReducePiece {
  View<const V> matrix;
  Measure measure;
  Index height;
  View<double> partial;
  double* out;
  View<double> squares;  ///< unless empty, it gets the piece's sum of squares too

  [[nodiscard]] SHOAL_PORTABLE static double combine(Measure measure, double so_far, V element) {
    const auto re = static_cast<double>(real_part(element));
    const auto im = static_cast<double>(imag_part(element));
    if (measure != Measure::largest) return so_far + (measure == Measure::sum ? re : re * re + im * im);
    const double size = max_or_nan(std::fabs(re), std::fabs(im));
    return std::fmax(so_far, size <= infinity ? size : infinity);
  }

  SHOAL_PORTABLE void operator()(Team team, Index item) const {
    const Index piece = item / matrix.cols;
    const Index j = item % matrix.cols;
    const Index end = (piece + 1) * height < matrix.rows ? (piece + 1) * height : matrix.rows;
    const V* column = matrix.column(j);
    double x = 0;
    double square = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 8
#endif
    for (Index i = piece * height + team.rank; i < end; i += team.size) {
      const V element = column[i * matrix.row_step];
      x = combine(measure, x, element);
      square = combine(Measure::squares, square, element);
    }
    x = measure == Measure::largest ? team.max(x) : team.sum(x);
    if (squares.rows > 0) square = team.sum(square);
    if (team.rank != 0) return;
    if (squares.rows > 0) squares(piece, j) = square;
    if (out == nullptr) {
      partial(piece, j) = x;
    } else {
      out[j] = measure == Measure::largest ? std::fmax(out[j], x) : out[j] + x;
    }
  }
};

/// In row order a thread takes a short piece, so that a warp reads along the rows.
template <class V>
void reduce_columns(Engine& engine, View<const V> matrix, Measure measure, double* out, double* squares = nullptr) {
  if (matrix.rows == 0 || matrix.cols == 0) return;
  const bool by_columns = matrix.row_step == 1;
  const Index height = by_columns ? 16384 : 64;
  const Index pieces = ceil_div(matrix.rows, height);
  const Matrix<double> partial = pieces > 1 ? Matrix<double>(engine, pieces, matrix.cols) : Matrix<double>();
  const Matrix<double> partial_squares =
      squares != nullptr ? Matrix<double>(engine, pieces, matrix.cols) : Matrix<double>();
  for_each_team(
      engine, pieces * matrix.cols, by_columns ? std::min(height, matrix.rows) : 8,
      ReducePiece<V>{matrix, measure, height, partial.view(), pieces > 1 ? nullptr : out, partial_squares.view()});
  reduce_columns(engine, partial_squares.read_only(), Measure::sum, squares);
  reduce_columns(engine, partial.read_only(), measure == Measure::squares ? Measure::sum : measure, out);
}

}  // namespace

template <class From, class To>
void copy_elements(Engine& engine, View<const From> from, View<To> to, Transform transform) {
  if (std::abs(to.row_step) > std::abs(to.col_step) && to.cols > 1) {
    from = from.transposed();
    to = to.transposed();
  }
  for_each_element(engine, to.rows, to.cols, CopyElement<From, To>{from, to, transform});
}

template <class V>
void clear(Engine& engine, View<V> to, int diagonal) {
  for_each_element(engine, to.rows, to.cols,
                   [=] SHOAL_PORTABLE(Index i, Index j) { to(i, j) = V(i == j ? diagonal : 0); });
}

template <class V>
void fill_gaussian(Engine& engine, View<V> to, RandomStream random) {
  for_each_element(engine, to.rows, to.cols, [=] SHOAL_PORTABLE(Index i, Index j) {
    const Index position = 2 * (j * to.rows + i);  // Box and Muller's transform
    const double radius = std::sqrt(-2 * std::log(1 - random.uniform(position)));
    to(i, j) = V(radius * std::cos(2 * std::numbers::pi * random.uniform(position + 1)));
  });
}

template <class V>
void mirror(Engine& engine, View<V> matrix) {
  for_each_element(engine, matrix.rows, matrix.cols, [=] SHOAL_PORTABLE(Index i, Index j) {
    if (i > j) matrix(i, j) = conjugate(matrix(j, i));
  });
}

template <class V>
void add_column_squares(Engine& engine, View<const V> matrix, double* sums) {
  reduce_columns(engine, matrix, Measure::squares, sums);
}

void add_column_sums(Engine& engine, View<const double> matrix, double* sums) {
  reduce_columns(engine, matrix, Measure::sum, sums);
}

template <class V>
void raise_column_maxima(Engine& engine, View<const V> matrix, double* maxima, double* squares) {
  reduce_columns(engine, matrix, Measure::largest, maxima, squares);
}

using Z = Complex<double>;
using ExtendedZ = Complex<DoubleDouble>;

#define SHOAL_COPY(From, To) void copy_elements(Engine&, View<const From>, View<To>, Transform)
#define SHOAL_WIDEN(T) SHOAL_COPY(T, Value<Wide<LraValue<T>>>)
SHOAL_INSTANTIATE_DATA(SHOAL_WIDEN);
template SHOAL_COPY(Z, Z);
template SHOAL_COPY(DoubleDouble, DoubleDouble);
template SHOAL_COPY(ExtendedZ, ExtendedZ);
template SHOAL_COPY(DoubleDouble, double);
template SHOAL_COPY(ExtendedZ, Z);
template SHOAL_COPY(Z, double);
template SHOAL_COPY(ExtendedZ, DoubleDouble);
template SHOAL_COPY(double, float);
template SHOAL_COPY(Z, std::complex<float>);
template SHOAL_COPY(Z, std::complex<double>);

template void clear(Engine&, View<double>, int);
template void clear(Engine&, View<Z>, int);
template void clear(Engine&, View<DoubleDouble>, int);
template void clear(Engine&, View<std::int64_t>, int);

#define SHOAL_GAUSSIAN(V) void fill_gaussian(Engine&, View<V>, RandomStream)
SHOAL_INSTANTIATE_WORKING(SHOAL_GAUSSIAN);
#define SHOAL_MIRROR(V) void mirror(Engine&, View<V>)
SHOAL_INSTANTIATE_WORKING(SHOAL_MIRROR);
#define SHOAL_SQUARES(V) void add_column_squares(Engine&, View<const V>, double*)
SHOAL_INSTANTIATE_FACTORS(SHOAL_SQUARES);
#define SHOAL_MAXIMA(V) void raise_column_maxima(Engine&, View<const V>, double*, double*)
SHOAL_INSTANTIATE_WORKING(SHOAL_MAXIMA);

}  // namespace shoal::lowrank
