// The large products of the decomposition, on the CPU.
#include <vector>

#include "cpu/blas.hpp"
#include "lra/backend.hpp"
#include "lra/elements.hpp"
#include "lra/instantiate.hpp"

namespace shoal::cpu {
namespace {

using lowrank::SketchShape;

/// Where one layer sends a row of A, and with what factor.
struct Destination {
  Index row;
  double factor;
};

/// For each row of a run, its destination in each layer of a group.
template <class V>
void route(const lowrank::SketchProblem<V>& problem, Index run, Index group,
           std::vector<std::array<Destination, SketchShape::layers>>& routes) {
  const int height = problem.shape.height;
  const lowrank::RunMixing mixing = problem.mixing(run, group);
  const Index first = problem.shape.first_row(run % problem.shape.parts, group);
  const double entry = problem.entry();
  for (int r = 0; r < height; ++r) {
    const unsigned signs = mixing.signs(r);
    for (int layer = 0; layer < SketchShape::layers; ++layer) {
      routes[mixing.source(layer, r, height)][layer] = {first + layer * height + r,
                                                        (signs >> layer & 1U) != 0 ? -entry : entry};
    }
  }
}

/// Rows first .. first + count - 1 of a matrix of bytes.
void to_floats(const std::int8_t* from, Index depth, Index first, Index count, Index cols, std::vector<float>& to) {
  to.resize(count * cols);
  for (Index j = 0; j < cols; ++j) std::copy_n(from + j * depth + first, count, &to[j * count]);
}

}  // namespace

template <class V>
void run(Engine& engine, const lowrank::GramProblem<V>& problem) {
  const int n = blas_int(problem.y.cols);
  const int depth = blas_int(problem.y.rows);
  const auto routine = std::get<is_complex<V>>(std::tuple(&cblas_dsyrk, &cblas_zherk));
  engine.parallel_blas(1, Index{n} * n * depth, [&](Index /*begin*/, Index /*end*/) {
    routine(CblasColMajor, CblasUpper, CblasConjTrans, n, depth, 1, problem.y.data, blas_int(problem.y.col_step), 0,
            problem.gram.data, blas_int(problem.gram.col_step));
  });
}

template <class V>
void run(Engine& engine, const lowrank::SketchProblem<V>& problem) {
  constexpr Index width = 32;  // columns, whose part of the sketch stays in the cache
  const lowrank::View<const V> a = problem.a;
  const Index height = problem.shape.height;
  const Index groups = problem.shape.groups;
  engine.parallel_for(ceil_div(a.cols, width), 8 * width * a.rows * groups, [&](Index begin, Index end) {
    std::vector<std::array<Destination, SketchShape::layers>> routes(height);
    for (Index first_col = begin * width; first_col < end * width; first_col += width) {
      for (Index step = 0; step < ceil_div(a.rows, height) * groups; ++step) {
        const Index first = step / groups * height;
        route(problem, step / groups, step % groups, routes);
        for (Index j = first_col; j < std::min(first_col + width, a.cols); ++j) {
          V* column = problem.y.column(j);
          for (Index i = 0; i < std::min(height, a.rows - first); ++i) {
            const V x = a(first + i, j);
            for (const Destination& to : routes[i]) column[to.row] += x * to.factor;
          }
        }
      }
    }
  });
  lowrank::add_column_squares(engine, a, problem.squares);
}

/// Single precision holds a sum of 1024 products of bytes exactly, in whatever order BLAS adds them.
void run(Engine& engine, const lowrank::Int8Problem& problem) {
  constexpr Index exact_depth = 1024;
  const Index size = problem.rows * problem.cols;
  engine.parallel_blas(problem.count, 2 * size * problem.depth, [&](Index begin, Index end) {
    std::vector<float> a;
    std::vector<float> b;
    std::vector<float> c(size);
    for (Index pair = begin; pair < end; ++pair) {
      std::int32_t* sums = problem.c + pair * size;
      std::fill_n(sums, size, 0);
      for (Index first = 0; first < problem.depth; first += exact_depth) {
        const int count = blas_int(std::min(exact_depth, problem.depth - first));
        to_floats(problem.a + pair * problem.a_stride, problem.depth, first, count, problem.rows, a);
        to_floats(problem.b + pair * problem.b_stride, problem.depth, first, count, problem.cols, b);
        cblas_sgemm(CblasColMajor, CblasTrans, CblasNoTrans, blas_int(problem.rows), blas_int(problem.cols), count, 1,
                    a.data(), count, b.data(), count, 0, c.data(), blas_int(problem.rows));
        for (Index k = 0; k < size; ++k) sums[k] += static_cast<std::int32_t>(c[k]);
      }
    }
  });
}

SHOAL_INSTANTIATE_WORKING(SHOAL_RUN_GRAM);
SHOAL_INSTANTIATE_WORKING(SHOAL_RUN_SKETCH);

}  // namespace shoal::cpu
