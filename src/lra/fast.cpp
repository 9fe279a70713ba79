// The fast method. Each rank sketches its own panel, and the stacked sketches stand in for A.
#include <algorithm>

#include "lra/backend.hpp"
#include "lra/deflation.hpp"
#include "lra/elements.hpp"
#include "lra/instantiate.hpp"
#include "lra/method.hpp"

namespace shoal::lowrank {
namespace {

constexpr Index rows_in_one_pass = SketchShape::layers * SketchShape::most_height;

/// The number of rows that a sketch has. It is the same on every rank.
class SketchSize {
 public:
  /// `fitting` rows leave room for the factors.
  SketchSize(Index panel_rows, Index columns, Index fitting, int failures)
      : panel_rows_(panel_rows), columns_(columns), fitting_(fitting) {
    constexpr Index least = 32;
    const Index usual = std::clamp<Index>(8 * columns, 1024, rows_in_one_pass);
    rows_ = std::max(least, std::min(usual << failures, fitting));
    if (failures > 1 && panel_fits()) rows_ = panel_rows;
  }

  /// 0 if the panels are to be taken as they are.
  [[nodiscard]] Index rows() const {
    return panel_rows_ <= rows_ || (panel_fits() && 2 * panel_rows_ <= 3 * rows_) ? 0 : rows_;
  }

  [[nodiscard]] Index most_rank() const { return rows_ * 3 / 5; }

  /// For a higher rank. The result is then of this order of size too, so the limit on memory cannot hold it back.
  void double_up() { rows_ *= 2; }

  /// For a more faithful sketch. Returns whether there is room for one.
  bool sharpen() {
    const Index larger = panel_fits() ? panel_rows_ : std::min({4 * rows_, fitting_, 64 * columns_});
    if (larger <= rows_) return false;
    rows_ = larger;
    return true;
  }

 private:
  [[nodiscard]] bool panel_fits() const { return panel_rows_ <= fitting_; }

  Index panel_rows_;
  Index columns_;
  Index fitting_;
  Index rows_;
};

/// A GPU needs several parts to be kept busy by few columns.
SketchShape shape_of_sketch(const Engine& engine, Index rows, Index panel_rows, Index columns) {
  constexpr Index elements_that_fill_a_gpu = Index{1} << 21;
  const Index groups = ceil_div(rows, rows_in_one_pass);
  const Index parts = std::min(elements_that_fill_a_gpu / (rows * columns), panel_rows / (4 * rows));
  return {static_cast<int>(ceil_div(rows, groups * SketchShape::layers)), groups,
          engine.device() == Device::gpu ? std::max<Index>(parts, 1) : 1};
}

template <class V>
struct Condensed {
  Matrix<V> y;
  double norm;  ///< of A
};

/// A sketch of the panel with at least `rows` rows, or a copy of a panel that has no more than that or when it is 0.
template <class V>
Condensed<V> condense(const Site& site, const Source<V>& source, Index rows, RandomStream random) {
  Engine& engine = site.engine();
  const Index n = source.cols();
  const Matrix<double> squares = zeros<double>(engine, n);
  Matrix<V> y;
  if (rows == 0 || source.rows() <= rows) {
    y = Matrix<V>(engine, source.rows(), n);
    source.for_each_batch(0, [&](Index first, View<const V> a) { copy(engine, a, y.row_range(first, a.rows)); });
    add_column_squares(engine, y.read_only(), squares.data);
  } else {
    const SketchShape shape = shape_of_sketch(engine, rows, source.rows(), n);
    y = zeros<V>(engine, shape.rows(), n);
    source.for_each_batch(0, [&](Index first, View<const V> a) {
      run_on(engine, SketchProblem<V>{a, y.view(), shape, random.fork(source.first_row() + first), squares.data});
    });
  }
  return {std::move(y), site.root_of_total(squares)};
}

/// Most matrices need no scale and are finite, and their norm shows it without a pass of its own.
template <class V>
Condensed<V> condense_in_range(const Site& site, Source<V>& source, Index rows, RandomStream random) {
  Condensed<V> condensed = condense(site, source, rows, random);
  if (source.surveyed() || (condensed.norm > 0x1p-200 && condensed.norm < 0x1p200)) return condensed;
  condensed.y = {};
  source.survey();
  return condense(site, source, rows, random);
}

}  // namespace

template <class V>
Interpolation<V> fast_method(const Site& site, Source<V>& source, const Goal& goal, const Attempt& attempt) {
  const Index n = source.cols();
  SketchSize size(source.tallest_panel(), n, site.state_bytes() / (3 * n * Index{sizeof(V)}),
                  attempt.pivoting.failures);
  for (;;) {
    const Index rows = size.rows();
    Condensed<V> condensed = condense_in_range(site, source, rows, attempt.pivoting.random.fork(-1 - rows));
    StoppingRule rule = attempt.rule(goal, condensed.norm, source.scale());
    rule.sketch_rows = rows;
    if (rows > 0) rule.most = std::min(rule.most, size.most_rank());
    const Factor<V> factor =
        factor_with_deflation(site, condensed.y.view(), source.total_rows(), rule, attempt.pivoting);
    condensed.y = {};
    if (rule.most < goal.max_rank && factor.rank.value_or(std::ssize(factor.pivots)) == rule.most) {
      size.double_up();
    } else if (rows == 0 || !rule.sketch_wastes_pivots(factor.tails()) || !size.sharpen()) {
      return interpolate(site, factor, rule, n, condensed.norm);
    }
  }
}

#define SHOAL_FAST(V) Interpolation<V> fast_method(const Site&, Source<V>&, const Goal&, const Attempt&)
SHOAL_INSTANTIATE_WORKING(SHOAL_FAST);

}  // namespace shoal::lowrank
