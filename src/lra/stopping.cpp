#include "lra/stopping.hpp"

#include <algorithm>

namespace shoal::lowrank {
namespace {

/// The first k that passes the test, or tails.size().
template <class Test>
Index first_where(const std::vector<double>& tails, Test test) {
  Index k = 0;
  while (k < std::ssize(tails) && !test(tails[k], k)) ++k;
  return k;
}

double inflation(Index sketch_rows, Index k) {
  return sketch_rows == 0 ? 1 : static_cast<double>(sketch_rows) / static_cast<double>(sketch_rows - k);
}

}  // namespace

double StoppingRule::predicted(double tail, Index k) const {
  return tail * inflation(sketch_rows, k) * inflation(sketch_rows, k);
}

bool StoppingRule::met(double tail, Index k) const {
  return predicted(tail, k) <= (sketch_rows == 0 ? 0.98 : 0.85) * allowed;
}

std::optional<Index> StoppingRule::rank(const std::vector<double>& tails) const {
  // A margin lets the probes pass the result without the full error, which is worth a few pivots in a hundred.
  constexpr double margin = 0.5;
  constexpr Index pivots_per_spare = 50;
  const Index least = first_where(tails, [&](double tail, Index k) { return met(tail, k); });
  const Index safe = first_where(tails, [&](double tail, Index k) { return predicted(tail, k) <= margin * allowed; });
  const Index wanted = std::min(std::min(safe, least + least / pivots_per_spare) + std::min(oversample, most), most);
  return wanted < std::ssize(tails) ? std::optional(wanted) : std::nullopt;
}

bool StoppingRule::sketch_wastes_pivots(const std::vector<double>& tails) const {
  const Index least = first_where(tails, [&](double tail, Index k) { return met(tail, k); });
  const Index best =
      first_where(tails, [&](double tail, Index k) { return tail * inflation(sketch_rows, k) <= allowed; });
  return least > best + best / 25 + 3;
}

}  // namespace shoal::lowrank
