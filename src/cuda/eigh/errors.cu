// |AZ - ZW|_F and |Z^H Z - I|_F on the FP64 tensor cores. A block works out one square tile of either matrix and keeps
// only its sum of squares. Z^H Z is Hermitian, so its lower triangle is left out.
#include "core/instantiate.hpp"
#include "cuda/eigh/arithmetic.cuh"
#include "cuda/eigh/groups.cuh"
#include "cuda/operations.hpp"

namespace shoal::cuda {
namespace eigen {
namespace {

constexpr int threads_per_row = 4;

/// The tiles of one matrix: those of the residual by columns, then those of the upper triangle by columns.
struct Tiling {
  int down;
  int across;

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

/// Brings `side` rows of a matrix into shared memory, `depth` columns at a time, by way of registers.
template <Scalar T, int side>
class Panel {
 public:
  using V = Value<Wide<T>>;
  static constexpr int depth = is_complex<T> ? 8 : 16;
  static constexpr int pitch = depth + 4;  // free of bank conflicts
  static constexpr int size = side * pitch;

  __device__ Panel(MatrixRef<const T> source, int first_row, int rows) : first_row_(first_row), rows_(rows) {
    const int t = static_cast<int>(threadIdx.x);
    const bool along_rows = source.col_step == 1;
    i_ = along_rows ? t / depth : t / threads_per_row;
    k_ = along_rows ? t % depth : t % threads_per_row;
    i_step_ = along_rows ? side / per_thread : 0;
    k_step_ = along_rows ? 0 : threads_per_row;
    from_ = source.data + (first_row + i_) * source.row_step + k_ * source.col_step;
    step_ = i_step_ * source.row_step + k_step_ * source.col_step;
    advance_ = depth * source.col_step;
  }

  /// Starts to read the next columns, which begin at `first` out of n.
  __device__ __forceinline__ void fetch(int first, int n) {
#pragma unroll
    for (int e = 0; e < per_thread; ++e) {
      held_[e] = inside(e, first, n) ? load(from_ + e * step_) : Value<T>(0);
    }
    from_ += advance_;
  }

  template <class Finish>
  __device__ __forceinline__ void put(V* to, Finish finish) const {
#pragma unroll
    for (int e = 0; e < per_thread; ++e) place(to, e) = finish(static_cast<V>(held_[e]));
  }

  /// In place of fetch and put, for elements that are not stored as they are.
  template <class Element>
  __device__ __forceinline__ void compute(V* to, int first, int n, Element element) const {
#pragma unroll
    for (int e = 0; e < per_thread; ++e) {
      const V x = element(min(first_row_ + i_ + e * i_step_, n - 1), min(first + k_ + e * k_step_, n - 1));
      place(to, e) = inside(e, first, n) ? x : V(0);
    }
  }

 private:
  static constexpr int per_thread = depth / threads_per_row;

  __device__ bool inside(int e, int first, int n) const {
    return first_row_ + i_ + e * i_step_ < rows_ && first + k_ + e * k_step_ < n;
  }
  __device__ V& place(V* panel, int e) const { return panel[(i_ + e * i_step_) * pitch + k_ + e * k_step_]; }

  int first_row_;
  int rows_;
  int i_;
  int k_;
  int i_step_;
  int k_step_;
  const T* from_;
  Index step_;
  Index advance_;
  Value<T> held_[per_thread];
};

/// One warp's part of a tile.
template <class V, int side>
class Patch {
 public:
  static constexpr int warps = side * threads_per_row / warp_size;
  static constexpr int warps_across = side == 128 ? 4 : 2;
  static constexpr int height = side / (warps / warps_across);
  static constexpr int width = side / warps_across;

  /// The skew gives each scheduler a like share of the patches above the diagonal.
  int top = warp_in_block() / warps_across * height;
  int left = (warp_in_block() + (warps_across - 1) * (warp_in_block() / warps_across)) % warps_across * width;

  /// Calls visit(accumulator, half, side, i, j) for each of the lane's elements.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) {
#pragma unroll
    for (int k = 0; k < down * across; ++k) {
      Tile::for_each([&](int half, int which) {
        visit(tiles_[k / across][k % across], half, which,
              top + k / across * Tile::rows + lane_in_warp() / 4 + 8 * half,
              left + k % across * 8 + 2 * (lane_in_warp() % 4) + which);
      });
    }
  }

  /// Adds A B^T.
  template <int depth, int pitch>
  __device__ __forceinline__ void add_product(const V* a, const V* b) {
    const int own = lane_in_warp() / 4 * pitch + lane_in_warp() % 4;
    a += top * pitch + own;
    b += left * pitch + own;
#pragma unroll
    for (int k = 0; k < depth; k += 4) {
#pragma unroll
      for (int i = 0; i < down; ++i) {
        const V first = a[i * Tile::rows * pitch + k];
        const double second = is_complex<V> ? imag_part(first) : real_part(a[(i * Tile::rows + 8) * pitch + k]);
#pragma unroll
        for (int j = 0; j < across; ++j) tiles_[i][j].add_product(real_part(first), second, b[j * 8 * pitch + k]);
      }
    }
  }

 private:
  using Tile = Accumulator<V>;
  static constexpr int down = height / Tile::rows;
  static constexpr int across = width / 8;

  Tile tiles_[down][across];
};

template <Scalar T, int side>
__device__ __forceinline__ EigenErrors measure_tile(const Eigenpairs<T>& pairs, Index b, EigenSurvey survey,
                                                    Position at) {
  using V = Value<Wide<T>>;
  using Operand = Panel<T, side>;
  const int n = pairs.order();
  const int m = pairs.pairs();
  const int rows = at.residual ? n : m;
  const int top = at.row * side;
  const int left = at.column * side;
  const PowerOfTwo<double> to_unit(at.residual ? -survey.exponent : 0);
  const MatrixRef<const T> z = matrix_of(pairs.z, b);
  const MatrixRef<const T> z_transposed = z.transposed();
  // A Hermitian matrix in column order is its own conjugate in row order, which is the quicker way to read it.
  const MatrixRef<const T> a_by_rows{corner_of(pairs.a, b), pairs.a.ld, 1};
  const bool conjugated = !at.residual || pairs.a.order == Order::column;
  const bool stored = !at.residual || survey.exact;

  Operand first(at.residual ? a_by_rows : z_transposed, top, rows);
  Operand second(z_transposed, left, m);
  if (stored) first.fetch(0, n);
  second.fetch(0, n);
  Patch<V, side> patch;
  const bool needed = top + patch.top < rows && left + patch.left < m &&
                      (at.residual || top + patch.top < left + patch.left + patch.width);
  double column = 0;
  for (int k = 0, turn = 0; k < n; k += Operand::depth, turn ^= 1) {
    V* panels = shared_memory<V>() + turn * 2 * Operand::size;
    if (stored) {
      first.put(panels, [&](V x) { return to_unit(conjugated ? conjugate(x) : x); });
    } else {
      first.compute(panels, k, n, [&](int i, int j) { return to_unit(pairs.matrix(b).template at<V>(i, j)); });
    }
    second.put(panels + Operand::size, [](V x) { return x; });
    __syncthreads();
    if (stored) first.fetch(k + Operand::depth, n);
    second.fetch(k + Operand::depth, n);
    if (needed) patch.template add_product<Operand::depth, Operand::pitch>(panels, panels + Operand::size);
    if (!at.residual || left > 0) continue;
    const V* row = panels + threadIdx.x / threads_per_row * Operand::pitch + threadIdx.x % threads_per_row;
#pragma unroll
    for (int j = 0; j < Operand::depth; j += threads_per_row) column += squared_modulus(row[j]);
  }

  double sum = 0;
  const Real<T>* w = pairs.w.vector(b);
  if (at.residual) {
    patch.for_each([&](const Accumulator<V>& tile, int half, int which, int i, int j) {
      const int row = min(top + i, n - 1);
      const int col = min(left + j, m - 1);
      const V error = tile.get(half, which) - static_cast<V>(z(row, col)) * to_unit(static_cast<double>(w[col]));
      sum += top + i < n && left + j < m ? squared_modulus(error) : 0;
    });
    return {Block::sum(sum), 0, Block::max(group_sum<threads_per_row>(column))};
  }
  patch.for_each([&](const Accumulator<V>& tile, int half, int which, int i, int j) {
    const bool diagonal = top + i == left + j;
    const double squared = squared_modulus(tile.get(half, which) - V(diagonal ? 1 : 0));
    sum += top + i <= left + j && left + j < m ? (diagonal ? 1 : 2) * squared : 0;
  });
  return {0, Block::sum(sum), 0};
}

template <Scalar T, int side>
__global__ void __launch_bounds__(side* threads_per_row, (side <= 32 ? 768 : 512) / (side * threads_per_row))
    tiles_kernel(EigenErrorsProblem<T> problem, Tiling tiling, EigenErrors* of_tile) {
  const Index b = blockIdx.x / tiling.tiles();
  const EigenSurvey survey = problem.surveys[b];
  if (!survey.wanted) return;
  const Position position(tiling, static_cast<int>(blockIdx.x % tiling.tiles()));
  const EigenErrors errors = measure_tile<T, side>(problem, b, survey, position);
  if (threadIdx.x == 0) of_tile[blockIdx.x] = errors;
}

/// In a fixed order, so that the same input always gives the same bits.
__global__ void sum_tiles_kernel(const EigenSurvey* surveys, const EigenErrors* of_tile, int tiles, Index count,
                                 EigenErrors* errors) {
  const Index b = Span::thread_in_grid();
  if (b >= count || !surveys[b].wanted) return;
  EigenErrors total;
#pragma unroll 8
  for (int k = 0; k < tiles; ++k) {
    const EigenErrors part = of_tile[b * tiles + k];
    total = {total.residual + part.residual, total.departure + part.departure, std::fmax(total.column, part.column)};
  }
  errors[b] = total;
}

template <int side, Scalar T>
void measure(Engine& engine, const EigenErrorsProblem<T>& problem) {
  constexpr int threads = 128;
  const Tiling tiling{static_cast<int>(ceil_div(problem.order(), side)),
                      static_cast<int>(ceil_div(problem.pairs(), side))};
  const Index blocks = problem.count * tiling.tiles();
  const Buffer<EigenErrors> of_tile = engine.allocate<EigenErrors>(blocks);
  launch(engine, tiles_kernel<T, side>, {blocks, side * threads_per_row, 4 * Panel<T, side>::size * sizeof(Wide<T>)},
         problem, tiling, of_tile.get());
  launch(engine, sum_tiles_kernel, {ceil_div(problem.count, threads), threads}, problem.surveys, of_tile.get(),
         tiling.tiles(), problem.count, problem.errors);
}

}  // namespace
}  // namespace eigen

template <Scalar T>
void run(Engine& engine, const EigenErrorsProblem<T>& problem) {
  const int n = problem.order();
  if (n <= 16) return eigen::measure<16>(engine, problem);
  if (n <= 32) return eigen::measure<32>(engine, problem);
  if constexpr (!is_complex<T>) {
    if (n > 64) return eigen::measure<128>(engine, problem);
  }
  eigen::measure<64>(engine, problem);
}

SHOAL_INSTANTIATE_RUN(EigenErrorsProblem);

}  // namespace shoal::cuda
