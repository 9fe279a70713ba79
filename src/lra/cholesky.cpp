#include "lra/cholesky.hpp"

#include <cmath>
#include <span>

#include "lra/backend.hpp"
#include "lra/elements.hpp"
#include "lra/instantiate.hpp"
#include "lra/products.hpp"

namespace shoal::lowrank {
namespace {

template <class V>
class Cholesky {
 public:
  Cholesky(const Site& site, Gram<V>& gram, const StoppingRule& rule, Pivoting pivoting)
      : site_(site),
        engine_(site.engine()),
        gram_(gram),
        rule_(rule),
        pivoting_(pivoting),
        remaining_(gram.diagonal()),
        candidates_(engine_.allocate<Index>(most_candidates)),
        round_(engine_.allocate<Round<V>>(1)),
        block_(engine_, most_candidates, most_candidates) {}

  /// Eliminates the earlier pivots in their order. Their number is known, so the host never waits.
  void start_from(const Factor<V>& earlier) {
    const Index count = std::ssize(earlier.pivots);
    const Buffer<Index> pivots = site_.upload(earlier.pivots);
    clear(engine_, remaining_.pick_rows(pivots.get(), count));
    clear(engine_, column_major(reinterpret_cast<Index*>(round_.get()), sizeof(Round<V>) / sizeof(Index), 1));
    draw(&round_[0].outcome.at_start);
    reserve(count);
    for (Index first = 0; first < count; first += most_pivots<V>) {
      const Index size = std::min<Index>(most_pivots<V>, count - first);
      factor_block(pivots.get() + first, size, true);
      append_rows(std::span(earlier.pivots).subspan(first, size));
    }
    factor_.gains = earlier.gains;
  }

  Factor<V> finish() && {
    while (advance()) {
    }
    factor_.r.rows = rank();
    return std::move(factor_);
  }

 private:
  [[nodiscard]] Index rank() const { return std::ssize(factor_.pivots); }
  [[nodiscard]] Index columns() const { return remaining_.rows; }
  [[nodiscard]] View<V> rows_so_far() const { return factor_.r.row_range(0, rank()); }

  /// One round. Returns whether another is needed.
  bool advance() {
    draw(&round_[0].outcome.now);
    site_.agree(candidates_.get(), candidate_count(columns()));
    factor_block(candidates_.get(), candidate_count(columns()), false);
    Outcome outcome = site_.download(&round_[0].outcome, 1).front();
    if (scrapes_the_floor(outcome)) outcome.count = 0;
    factor_.broken = outcome.broken != 0;
    if (factor_.broken || settles(outcome) || outcome.count == 0) return false;
    append_rows(std::span(outcome.pivots).first(outcome.count));
    return true;
  }

  /// Below this fraction of the largest diagonal entry at the start, there are only rounding errors.
  [[nodiscard]] double floor() const {
    return std::ldexp(512 * resolution<V>, is_extended<V> ? 0 : 4 * pivoting_.failures);
  }

  /// Just above the floor, a round finds few pivots. They are better left to the deflation that must follow anyway.
  [[nodiscard]] bool scrapes_the_floor(const Outcome& outcome) const {
    const double least = floor() * outcome.at_start.largest;
    return !is_extended<V> && rule_.allowed < least && outcome.now.largest < 16 * least;
  }

  /// Whether the rule chooses a rank among the pivots so far.
  bool settles(const Outcome& outcome) {
    const double noise = rank() == columns() ? 0 : 32 * resolution<V> * outcome.at_start.trace;
    factor_.left = outcome.now.trace + noise;
    const bool met = rule_.met(factor_.left, rank());
    if (!met && outcome.count > 0) return false;
    measure_gains();
    // At the limit of the rank, the coefficients are only good if what remains stands above the noise.
    if (met || outcome.now.trace > 8 * noise) factor_.rank = rule_.rank(factor_.tails());
    return factor_.rank.has_value();
  }

  void measure_gains() {
    const Index known = std::ssize(factor_.gains);
    if (known == rank()) return;
    const Matrix<double> squares = zeros<double>(engine_, rank() - known);
    add_column_squares(engine_, factor_.r.row_range(known, squares.rows).transposed().read_only(), squares.data);
    site_.agree(squares.data, squares.rows);
    for (const double gain : site_.download(squares.data, squares.rows)) factor_.gains.push_back(gain);
  }

  void draw(DiagonalSummary* summary) {
    draw_candidates(engine_, remaining_.read_only(), next_stream(), candidates_.get(), summary);
  }

  RandomStream next_stream() { return pivoting_.random.fork(streams_++); }

  void factor_block(const Index* candidates, Index count, bool given) {
    const View<const V> columns = rows_so_far().pick_cols(candidates, count);
    const View<V> block = column_major(block_.data, count, count);
    update<V>(engine_, {gram_.block(candidates, count), columns, columns, block});
    const PivotRule rule{.most = static_cast<int>(std::min<Index>(most_pivots<V>, rule_.most - rank())),
                         .given = given,
                         .floor = floor(),
                         .spread = pivoting_.failures == 0 ? 1e-3 : 1e-2,
                         .jitter = pivoting_.failures == 0 ? 0.25 : 0.9,
                         .random = next_stream()};
    run_on(engine_, FactorProblem<V>{block, candidates, remaining_.data, rule, round_.get()});
    site_.agree(round_.get(), 1);
  }

  /// Adds the rows of R that belong to the block just factored.
  void append_rows(std::span<const Index> pivots) {
    const Index count = std::ssize(pivots);
    reserve(rank() + count);
    const Index* list = round_[0].outcome.pivots.data();
    const View<V> rows = factor_.r.row_range(rank(), count);
    update<V>(engine_, {gram_.rows(list, count), rows_so_far().pick_cols(list, count), rows_so_far(), rows});
    run_on(engine_, SubstitutionProblem<V>{Round<V>::triangle(round_.get(), count), rows, list, remaining_.data});
    factor_.pivots.insert(factor_.pivots.end(), pivots.begin(), pivots.end());
  }

  void reserve(Index rows) {
    constexpr Index first_elements = Index{1} << 21;
    if (rows <= factor_.r.rows) return;
    const Index room = std::min(rule_.most, std::max(2 * rows, first_elements / columns()));
    Matrix<V> larger(engine_, round_up(room, 8), columns());
    if (rank() > 0) copy(engine_, rows_so_far(), larger.row_range(0, rank()));
    factor_.r = std::move(larger);
  }

  const Site& site_;
  Engine& engine_;
  Gram<V>& gram_;
  StoppingRule rule_;
  Pivoting pivoting_;
  Index streams_ = 0;
  Matrix<Real<V>> remaining_;  ///< the diagonal of the Schur complement
  Buffer<Index> candidates_;
  Buffer<Round<V>> round_;
  Matrix<V> block_;
  Factor<V> factor_;
};

}  // namespace

template <class V>
Matrix<Real<V>> StoredGram<V>::diagonal() {
  Matrix<Real<V>> values(*engine_, entries_.rows, 1);
  copy(*engine_, View<V>{entries_.data, entries_.rows, 1, entries_.col_step + 1}, values);
  return values;
}

template <class V>
Factor<V> pivoted_cholesky(const Site& site, Gram<V>& gram, const StoppingRule& rule, Pivoting pivoting,
                           const Factor<V>& earlier) {
  Cholesky<V> cholesky(site, gram, rule, pivoting);
  cholesky.start_from(earlier);
  return std::move(cholesky).finish();
}

#define SHOAL_STORED(V) class StoredGram<V>
SHOAL_INSTANTIATE_FACTORS(SHOAL_STORED);
#define SHOAL_CHOLESKY(V) \
  Factor<V> pivoted_cholesky(const Site&, Gram<V>&, const StoppingRule&, Pivoting, const Factor<V>&)
SHOAL_INSTANTIATE_FACTORS(SHOAL_CHOLESKY);

}  // namespace shoal::lowrank
