// |AZ - ZW|_F and |Z^H Z - I|_F on the FP64 tensor cores. A block works out one square tile of either matrix and keeps
// only its sum of squares. Z^H Z is Hermitian, so its lower triangle is left out.
#include <algorithm>
#include <array>

#include "core/instantiate.hpp"
#include "cuda/common/accumulator.cuh"
#include "cuda/common/cursor.cuh"
#include "cuda/eigh/groups.cuh"
#include "cuda/operations.hpp"

namespace shoal::cuda {
namespace eigen {
namespace {

constexpr int threads_per_row = 4;
constexpr int panel_depth = 16;  ///< in doubles
constexpr int panel_pitch = 20;  ///< free of bank conflicts

/// The tiles of one matrix: those of the residual by columns, then those of the upper triangle by columns.
struct Tiling {
  int down;
  int across;

  constexpr Tiling(int order, int pairs, int side)
      : down(static_cast<int>(ceil_div(order, side))), across(static_cast<int>(ceil_div(pairs, side))) {}

  [[nodiscard]] constexpr int residual_tiles() const { return down * across; }
  [[nodiscard]] constexpr int tiles() const { return residual_tiles() + across * (across + 1) / 2; }
};

struct Position {
  bool residual;
  int row;
  int column;

  __device__ Position(Tiling tiling, int index) : residual(index < tiling.residual_tiles()) {
    row = residual ? index % tiling.down : index - tiling.residual_tiles();
    column = residual ? index / tiling.down : 0;
    while (!residual && row > column) row -= ++column;
  }
};

/// Brings `side` rows of a matrix into shared memory, `depth` columns at a time, by way of registers. A thread's
/// elements lie in one column or in one row, whichever lets a warp read fewer cache lines.
template <Scalar T, int side>
class Panel {
 public:
  using V = Value<Wide<T>>;
  static constexpr int depth = panel_depth / (is_complex<T> ? 2 : 1);
  static constexpr int pitch = panel_pitch / (is_complex<T> ? 2 : 1);
  static constexpr int size = side * pitch;
  static constexpr int per_thread = depth / threads_per_row;

  __device__ Panel(MatrixRef<const T> source, int first_row, int rows)
      : by_rows_(source.col_step == 1),
        rows_left_(rows - first_row),
        from_(source.data + (first_row + row(0)) * source.row_step + column(0) * source.col_step),
        step_(row_step() * source.row_step + column_step() * source.col_step),
        advance_(depth * source.col_step) {}

  [[nodiscard]] __device__ int row(int e) const {
    return static_cast<int>(by_rows_ ? threadIdx.x / depth : threadIdx.x / threads_per_row) + e * row_step();
  }
  [[nodiscard]] __device__ int column(int e) const {
    return static_cast<int>(by_rows_ ? threadIdx.x % depth : threadIdx.x % threads_per_row) + e * column_step();
  }

  /// Starts to read the next columns, of which so many are left.
  __device__ __forceinline__ void fetch(int left) {
#pragma unroll
    for (int e = 0; e < per_thread; ++e) {
      held_[e] = row(e) < rows_left_ && column(e) < left ? load(in_global_memory(from_ + e * step_)) : Value<T>(0);
    }
    from_ += advance_;
  }

  [[nodiscard]] __device__ V held(int e) const { return static_cast<V>(held_[e]); }

  /// Writes element(e) to the place of each of this thread's elements.
  template <class Element>
  __device__ __forceinline__ void put(V* panel, Element element) const {
    V* to = panel + (row(0) * pitch + column(0));
#pragma unroll
    for (int e = 0; e < per_thread; ++e) to[e * (row_step() * pitch + column_step())] = element(e);
  }

 private:
  __device__ int row_step() const { return by_rows_ ? side / per_thread : 0; }
  __device__ int column_step() const { return by_rows_ ? 0 : threads_per_row; }

  bool by_rows_;
  int rows_left_;
  const T* from_;
  Index step_;
  Index advance_;
  Value<T> held_[per_thread];
};

/// One warp's part of a tile. A complex product is a real one in which the two parts of a number are neighbours, and
/// each element of the right factor is a 2 x 2 block.
template <class V, int side>
class Patch {
 public:
  static constexpr int warps = side * threads_per_row / warp_size;
  static constexpr int warps_across = side * sizeof(V) == 1024 ? 4 : 2;
  static constexpr int height = side / (warps / warps_across);
  static constexpr int width = side / warps_across;

  /// The skew gives each scheduler a like share of the patches above the diagonal.
  int top = warp_in_block() / warps_across * height;
  int left = (warp_in_block() + (warps_across - 1) * (warp_in_block() / warps_across)) % warps_across * width;

  /// Calls visit(element, i, j) for each of the lane's elements of the tile that has this corner.
  template <class Visit>
  __device__ __forceinline__ void for_each(int first_row, int first_column, Visit visit) const {
    const int i = first_row + top + lane_in_warp() / 4;
    const int j = first_column + left + 2 * (lane_in_warp() % 4) / parts;
#pragma unroll
    for (int k = 0; k < down * across; ++k) {
      const Tile& tile = tiles_[k % down][k / down];
      Tile::for_each([&](int half, int which) {
        if (is_complex<V> && which == 1) return;
        visit(from_parts<V>(tile.get(half, which), tile.get(half, 1)), i + k % down * Tile::rows + 8 * half,
              j + k / down * 8 / parts + which);
      });
    }
  }

  /// Adds A B^T, for two panels.
  __device__ __forceinline__ void add_product(const V* panel_a, const V* panel_b) {
    const int g = lane_in_warp() / 4;
    const int t = lane_in_warp() % 4;
    const int imaginary = g % parts;
    const double* a = reinterpret_cast<const double*>(panel_a) + (top + g) * panel_pitch + t;
    const double* b = reinterpret_cast<const double*>(panel_b) + (left + g / parts) * panel_pitch + (t ^ imaginary);
    const int sign = is_complex<V> && imaginary == 0 && t % 2 == 1 ? sign_bit : 0;
#pragma unroll
    for (int k = 0; k < panel_depth; k += 4) {
#pragma unroll
      for (int j = 0; j < across; ++j) {
        const double factor = flipped(b[j * 8 / parts * panel_pitch + k], sign);
#pragma unroll
        for (int i = 0; i < down; ++i) {
          const double* column = a + i * Tile::rows * panel_pitch + k;
          tiles_[i][j].add_product(column[0], column[8 * panel_pitch], factor);
        }
      }
    }
  }

 private:
  using Tile = Accumulator<double>;
  static constexpr int parts = is_complex<V> ? 2 : 1;
  static constexpr int down = height / Tile::rows;
  static constexpr int across = width * parts / 8;

  Tile tiles_[down][across];
};

/// One tile of one matrix.
template <Scalar T, int side>
class TileMeter {
 public:
  __device__ TileMeter(const Eigenpairs<T>& pairs, Index b, Position at)
      : pairs_(pairs), b_(b), top_(at.row * side), left_(at.column * side) {}

  __device__ __forceinline__ EigenErrors residual(EigenSurvey survey) {
    const bool as_stored = survey.usable_as_stored();
    const PowerOfTwo<double> before(as_stored ? 0 : -survey.exponent);
    const PowerOfTwo<double> after(as_stored ? -2 * survey.exponent : 0);
    const bool needed = top_ + patch_.top < n() && left_ + patch_.left < m();
    double column = 0;
    // In column order a Hermitian matrix is its own conjugate in row order, which is the quicker way to read it.
    Operand a({corner_of(pairs_.a, b_), pairs_.a.ld, 1}, top_, n());
    if (as_stored) {
      const bool conjugated = pairs_.a.order == Order::column;
      column =
          multiply<true, true>(needed, a, [&](int, int e) { return conjugated ? conjugate(a.held(e)) : a.held(e); });
    } else {
      const HermitianRef<T> hermitian = pairs_.matrix(b_);
      column = multiply<false, true>(needed, a, [&](int k, int e) {
        const int j = k + a.column(e);
        const V x = before(hermitian.template at<V>(min(top_ + a.row(e), n() - 1), min(j, n() - 1)));
        return j < n() ? x : V(0);
      });
    }
    double sum = 0;
    const MatrixRef<const T> z = matrix_of(pairs_.z, b_);
    const Real<T>* w = pairs_.w.vector(b_);
    patch_.for_each(top_, left_, [&](V product, int i, int j) {
      const bool inside = i < n() && j < m();
      const double value = before(j < m() ? static_cast<double>(w[j]) : 0);
      const V error = product - (inside ? static_cast<V>(z(i, j)) : V(0)) * value;
      if (inside) sum += squared_modulus(error);
    });
    return {after(Block::sum(sum)), 0, after(Block::max(group_sum<threads_per_row>(column)))};
  }

  __device__ __forceinline__ EigenErrors departure() {
    const bool needed = left_ + patch_.left < m() && top_ + patch_.top < left_ + patch_.left + patch_.width;
    Operand z(matrix_of(pairs_.z, b_).transposed(), top_, m());
    multiply<true, false>(needed, z, [&](int, int e) { return conjugate(z.held(e)); });
    double above = 0;
    double diagonal = 0;
    patch_.for_each(top_, left_, [&](V product, int i, int j) {
      if (i < j && j < m()) above += squared_modulus(product);
      if (i == j && j < m()) diagonal += squared_modulus(product - V(1));
    });
    return {0, Block::sum(2 * above + diagonal), 0};
  }

 private:
  using V = Value<Wide<T>>;
  using Operand = Panel<T, side>;

  __device__ int n() const { return pairs_.order(); }
  __device__ int m() const { return pairs_.pairs(); }

  /// The tile of X Z. element(k, e) is this thread's part of the panel of X from column k, which has been fetched if X
  /// is `stored`. With `norms`, the first tile of a row returns a share of the squared norm of a row of X.
  template <bool stored, bool norms, class Element>
  __device__ __forceinline__ double multiply(bool needed, Operand& x, Element element) {
    Operand z(matrix_of(pairs_.z, b_).transposed(), left_, m());
    const auto fetch = [&](int k) {
      if constexpr (stored) x.fetch(n() - k);
      z.fetch(n() - k);
    };
    fetch(0);
    double squares = 0;
#pragma unroll 1
    for (int k = 0; k < n(); k += Operand::depth) {
      V* panels = shared_memory<V>() + (k & Operand::depth) * (2 * Operand::size / Operand::depth);
      x.put(panels, [&](int e) { return element(k, e); });
      z.put(panels + Operand::size, [&](int e) { return z.held(e); });
      fetch(k + Operand::depth);
      __syncthreads();
      if (needed) patch_.add_product(panels, panels + Operand::size);
      if (!norms || left_ > 0) continue;
      const V* row = panels + threadIdx.x / threads_per_row * Operand::pitch + threadIdx.x % threads_per_row;
#pragma unroll
      for (int j = 0; j < Operand::depth; j += threads_per_row) squares += squared_modulus(row[j]);
    }
    return squares;
  }

  const Eigenpairs<T>& pairs_;
  Index b_;
  int top_;
  int left_;
  Patch<V, side> patch_;
};

/// On one multiprocessor, as far as registers go.
template <Scalar T, int side>
constexpr int resident_threads = side * sizeof(Wide<T>) <= 384 ? 768 : 576;

template <Scalar T, int side>
__global__ void __launch_bounds__(side* threads_per_row, resident_threads<T, side> / (side * threads_per_row))
    tiles_kernel(EigenErrorsProblem<T> problem, Tiling tiling, EigenErrors* of_tile) {
  const Index b = blockIdx.x / tiling.tiles();
  const EigenSurvey survey = problem.surveys[b];
  if (!survey.wanted) return;
  const Position position(tiling, static_cast<int>(blockIdx.x % tiling.tiles()));
  TileMeter<T, side> meter(problem, b, position);
  const EigenErrors errors = position.residual ? meter.residual(survey) : meter.departure();
  if (threadIdx.x == 0) of_tile[blockIdx.x] = errors;
}

/// In a fixed order, so that the same input always gives the same bits.
__global__ void sum_tiles_kernel(const EigenSurvey* surveys, const EigenErrors* of_tile, int tiles, Index count,
                                 EigenErrors* errors) {
  const Index b = Span::thread_in_grid() / warp_size;
  if (b >= count || !surveys[b].wanted) return;
  EigenErrors total;
  for (int k = lane_in_warp(); k < tiles; k += warp_size) {
    const EigenErrors part = of_tile[b * tiles + k];
    total = {total.residual + part.residual, total.departure + part.departure, std::fmax(total.column, part.column)};
  }
  total = {group_sum<warp_size>(total.residual), group_sum<warp_size>(total.departure),
           group_max<warp_size>(total.column)};
  if (lane_in_warp() == 0) errors[b] = total;
}

template <int side, Scalar T>
void measure(Engine& engine, const EigenErrorsProblem<T>& problem) {
  constexpr int threads = 128;
  const Tiling tiling(problem.order(), problem.pairs(), side);
  const Index blocks = problem.count * tiling.tiles();
  const Buffer<EigenErrors> of_tile = engine.allocate<EigenErrors>(blocks);
  launch(engine, tiles_kernel<T, side>, {blocks, side * threads_per_row, 4 * Panel<T, side>::size * sizeof(Wide<T>)},
         problem, tiling, of_tile.get());
  launch(engine, sum_tiles_kernel, {ceil_div(problem.count * warp_size, threads), threads}, problem.surveys,
         of_tile.get(), tiling.tiles(), problem.count, problem.errors);
}

template <Scalar T>
struct TileKernel {
  int side;
  double cost;  ///< of an element of a tile, relative to the other kernels, as measured on an H100
  void (*measure)(Engine&, const EigenErrorsProblem<T>&);
};

/// Large tiles are the most efficient, but may overhang the matrix by more, or leave multiprocessors idle.
template <Scalar T>
constexpr auto tile_kernels() {
  if constexpr (is_complex<T>) {
    return std::array{TileKernel<T>{32, 1.3, measure<32, T>}, TileKernel<T>{48, 1.1, measure<48, T>},
                      TileKernel<T>{64, 1, measure<64, T>}};
  } else {
    return std::array{TileKernel<T>{32, 1.5, measure<32, T>}, TileKernel<T>{64, 1.15, measure<64, T>},
                      TileKernel<T>{128, 1, measure<128, T>}};
  }
}

}  // namespace
}  // namespace eigen

template <Scalar T>
void run(Engine& engine, const EigenErrorsProblem<T>& problem) {
  const auto cost = [&](const eigen::TileKernel<T>& kernel) {
    const Index blocks = problem.count * eigen::Tiling(problem.order(), problem.pairs(), kernel.side).tiles();
    return kernel.cost * kernel.side * kernel.side * static_cast<double>(ceil_div(blocks, engine.multiprocessors()));
  };
  std::ranges::min(eigen::tile_kernels<T>(), {}, cost).measure(engine, problem);
}

SHOAL_INSTANTIATE_RUN(EigenErrorsProblem);

}  // namespace shoal::cuda
