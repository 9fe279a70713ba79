// G ~ R^H R by Cholesky with random pivoting in blocks. It looks left, so it needs only the pivots' rows of G.
#pragma once

#include <vector>

#include "lra/round.hpp"
#include "lra/site.hpp"
#include "lra/stopping.hpp"

namespace shoal::lowrank {

/// A Hermitian matrix that is the same on every rank. A view stays valid until the next call.
template <class V>
class Gram {
 public:
  Gram() = default;
  Gram(const Gram&) = delete;
  Gram& operator=(const Gram&) = delete;
  Gram(Gram&&) = delete;
  Gram& operator=(Gram&&) = delete;
  virtual ~Gram() = default;

  virtual Matrix<Real<V>> diagonal() = 0;
  virtual View<const V> block(const Index* list, Index count) = 0;
  virtual View<const V> rows(const Index* list, Index count) = 0;
};

template <class V>
class StoredGram final : public Gram<V> {
 public:
  StoredGram(Engine& engine, Matrix<V> entries) : engine_(&engine), entries_(std::move(entries)) {}

  Matrix<Real<V>> diagonal() override;
  View<const V> block(const Index* list, Index count) override { return rows(list, count).pick_cols(list, count); }
  View<const V> rows(const Index* list, Index count) override { return entries_.pick_rows(list, count); }

 private:
  Engine* engine_;
  Matrix<V> entries_;
};

/// How much a factorization trusts its arithmetic and the greedy order: less with each result that failed its check.
struct Pivoting {
  RandomStream random;
  int failures;
};

template <class V>
struct Factor {
  std::vector<Index> pivots;
  Matrix<V> r;                ///< one row for each pivot; the pivots' columns are upper triangular
  std::vector<double> gains;  ///< what each pivot took from the trace
  double left = 0;            ///< the trace that remains, rounding errors included
  std::optional<Index> rank;  ///< if the stopping rule has chosen one
  bool broken = false;        ///< the pivots to start from were linearly dependent, and nothing else is valid

  /// The trace that remains after 0, 1, ... pivots.
  [[nodiscard]] std::vector<double> tails() const {
    std::vector<double> sums(gains.size() + 1, left);
    for (Index k = std::ssize(gains) - 1; k >= 0; --k) sums[k] = sums[k + 1] + gains[k];
    return sums;
  }
};

/// Takes the pivots of `earlier`, keeping their gains, and then others, until the rule is satisfied or only rounding
/// errors are left of the other columns.
template <class V>
Factor<V> pivoted_cholesky(const Site& site, Gram<V>& gram, const StoppingRule& rule, Pivoting pivoting,
                           const Factor<V>& earlier = {});

}  // namespace shoal::lowrank
