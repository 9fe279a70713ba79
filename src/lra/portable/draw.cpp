#include "lra/round.hpp"
#include "portable/team.hpp"

namespace shoal::lowrank {
namespace {

/// The column with the greatest score.
struct Winner {
  double score = -std::numeric_limits<double>::infinity();
  Index column = 0;

  SHOAL_PORTABLE void offer(double its_score, Index j) {
    if (its_score > score) *this = {its_score, j};
  }

  [[nodiscard]] SHOAL_PORTABLE Winner of(Team team) const {
    const double best = team.max(score);
    return {best, static_cast<Index>(team.max(score == best ? static_cast<double>(column) : 0))};
  }
};

template <class R>
struct Draw {
  const R* remaining;
  Index columns;
  RandomStream random;
  Index* candidates;
  DiagonalSummary* summary;

  SHOAL_PORTABLE void find_largest(Team team) const {
    Winner mine;
    double trace = 0;
    for (Index j = team.rank; j < columns; j += team.size) {
      const double entry = std::fmax(static_cast<double>(remaining[j]), 0.0);
      mine.offer(entry, j);
      trace += entry;
    }
    const Winner winner = mine.of(team);
    trace = team.sum(trace);
    if (team.rank != 0) return;
    candidates[0] = winner.column;
    *summary = {winner.score, trace};
  }

  /// Each run of `strata` columns is dealt to the strata from a random start. The least of exponential waiting times,
  /// whose rates are the entries' squares, picks a column in proportion to that square.
  SHOAL_PORTABLE void sample(Team team, Index stratum) const {
    const auto strata = static_cast<unsigned>(candidate_count(columns) - 1);
    Winner mine;
    for (Index run = team.rank; run * strata < columns; run += team.size) {
      const auto start = static_cast<unsigned>(random.bits(columns + run) >> 40);
      const Index j = run * strata + (static_cast<unsigned>(stratum) + start) % strata;
      if (j >= columns) continue;
      const double wait = std::sqrt(-std::log(random.uniform(j)));
      mine.offer(static_cast<double>(remaining[j]) / wait, j);
    }
    const Winner winner = mine.of(team);
    if (team.rank == 0) candidates[1 + stratum] = winner.column;
  }

  SHOAL_PORTABLE void operator()(Team team, Index item) const {
    if (item == 0) {
      find_largest(team);
    } else {
      sample(team, item - 1);
    }
  }
};

}  // namespace

template <class R>
void draw_candidates(Engine& engine, View<const R> remaining, RandomStream random, Index* candidates,
                     DiagonalSummary* summary) {
  for_each_team(engine, candidate_count(remaining.rows), remaining.rows,
                Draw<R>{remaining.data, remaining.rows, random, candidates, summary});
}

template void draw_candidates(Engine&, View<const double>, RandomStream, Index*, DiagonalSummary*);
template void draw_candidates(Engine&, View<const DoubleDouble>, RandomStream, Index*, DiagonalSummary*);

}  // namespace shoal::lowrank
