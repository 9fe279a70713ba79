#include "cuda/getrs/triangular.hpp"

#include "core/instantiate.hpp"
#include "cuda/operations.hpp"

namespace shoal::cuda {
namespace {

constexpr Index split_unit = 32;

/// Solves one half, takes it out of the other by GEMM, and solves that.
template <Scalar T>
void sweep_by_halves(Engine& engine, const Substitution<T>& task) {
  struct Half {
    Index first;
    Index size;
  };
  const Index n = task.m.rows;
  const Index cut = split_point(n, split_unit);
  const Half top{0, cut};
  const Half bottom{cut, n - cut};
  const Half early = task.sweeps.lower ? top : bottom;
  const Half late = task.sweeps.lower ? bottom : top;
  const auto rows = [&](Half half) { return task.x.block(half.first, 0, half.size, task.x.cols); };
  const auto solve = [&](Half half) {
    const auto diagonal = task.m.block(half.first, half.first, half.size, half.size);
    substitute<T>(engine, {diagonal, rows(half), rows(half), task.sweeps, task.troubles});
  };
  solve(early);
  const auto coupling = task.m.block(late.first, early.first, late.size, early.size);
  run(engine, GemmProblem<T>{coupling, rows(early), rows(late), T(-1), T(1)});
  solve(late);
}

}  // namespace

Index largest_direct_substitution(Index right_hand_sides, Index count) {
  constexpr Index few_matrices = 8;  // each has one multiprocessor, while GEMM has them all
  if (right_hand_sides > few_right_hand_sides) return largest_by_strips;
  return count < few_matrices ? largest_by_rows / 3 : largest_by_rows;
}

template <Scalar T>
void substitute(Engine& engine, const Substitution<T>& task) {
  const Index n = task.m.rows;
  if (n <= largest_in_tiles) return substitute_in_tiles(engine, task);
  if (n <= largest_direct_substitution(task.x.cols, task.x.count)) {
    return task.x.cols <= few_right_hand_sides ? substitute_by_rows(engine, task) : substitute_by_strips(engine, task);
  }
  for (const bool lower : {true, false}) {
    if (!(lower ? task.sweeps.lower : task.sweeps.upper)) continue;
    Substitution<T> one = task;
    one.sweeps = {lower, !lower, task.sweeps.unit_lower};
    sweep_by_halves(engine, one);
  }
}

#define DECLARE(T) void substitute(Engine&, const Substitution<T>&)
SHOAL_INSTANTIATE(DECLARE);

}  // namespace shoal::cuda
