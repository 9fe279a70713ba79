#include "support/trials.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <sstream>

namespace shoal::test {
namespace {

bool equal(Number x, Number y) { return x == y || (std::isnan(x.real()) && std::isnan(y.real())); }

/// Each multiple of `step` in first..last, with its neighbours.
std::vector<Index> around_multiples(Index step, Index first, Index last) {
  std::vector<Index> sizes;
  for (Index n = first; n <= last; n += step) sizes.insert(sizes.end(), {n - 1, n, n + 1});
  return sizes;
}

std::vector<Index> quick_sizes() {
  const char* const chosen = std::getenv("SHOAL_TEST_SIZES");
  std::istringstream text(chosen != nullptr ? chosen
                                            : "1 2 3 4 5 7 8 12 16 23 32 33 40 48 64 75 96 127 150 161 210 290");
  return {std::istream_iterator<Index>(text), std::istream_iterator<Index>()};
}

std::vector<Index> sizes(Sweep sweep, bool gpu) {
  using Sizes = std::vector<Index>;
  switch (sweep) {
    case Sweep::quick:
      return quick_sizes();
    case Sweep::small:
      return around_multiples(3, 2, 41);
    case Sweep::medium:
      return gpu ? around_multiples(8, 48, 160) : Sizes{48, 64, 65, 112, 113};
    case Sweep::blocked:
      return gpu ? around_multiples(8, 168, 272) : Sizes{193};
    case Sweep::large:
      return gpu ? Sizes{320, 385, 511, 513, 577, 770, 1109} : Sizes{321};
    case Sweep::crowded:
      return gpu ? Sizes{1, 2, 3, 4, 5, 6, 8, 10, 16, 21, 32, 40, 64, 90, 128, 155, 200} : Sizes{1, 3, 20};
  }
  return {};
}

Index members(Sweep sweep, Index n) {
  if (sweep == Sweep::large || (sweep == Sweep::quick && n > 64)) return 4;
  return sweep == Sweep::blocked ? 9 : 17;
}

/// The first two variants are the packed calls without checks, for which kernels have their fastest paths.
Trial make_trial(Sweep sweep, Index n, Index variant) {
  Trial trial{.n = n, .seed = static_cast<Seed>((n * 10 + variant) * 10 + static_cast<Index>(sweep))};
  trial.members = members(sweep, n);
  const auto sometimes = [&](Index salt) { return trial.pick<int>(salt, {0, 0, 1}) == 1; };
  trial.in_place = sometimes(0);
  trial.bare = sometimes(1);
  trial.checked = variant >= 2 && !sometimes(2);
  trial.input = variant < 2 ? layouts()[variant] : trial.pick(3, layouts());
  trial.other = variant < 2 ? trial.input : trial.pick(4, layouts());
  trial.result = variant < 2 ? trial.input : trial.pick(5, layouts());
  if (variant >= 2)
    trial.precision = trial.pick<Precision>(6, {Precision::data, Precision::float32, Precision::float64});
  return trial;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Trial& trial) {
  return out << "n " << trial.n << ", seed " << trial.seed << ", count " << trial.count << ", precision "
             << std::array{"data", "single", "double"}[static_cast<int>(trial.precision)]
             << (trial.in_place ? ", in place" : "") << (trial.checked ? ", checked" : "")
             << (trial.bare ? ", bare" : "") << "; input: " << trial.input << "; other: " << trial.other
             << "; result: " << trial.result;
}

void for_each_trial(const Context& context, Sweep sweep, const std::function<void(const Trial&)>& run) {
  const bool gpu = context.device() == Device::gpu;
  Index turn = 0;
  for (const Index n : sizes(sweep, gpu)) {
    std::vector<Index> variants{turn++ % 2, 2};
    if (sweep == Sweep::small || sweep == Sweep::medium) variants = {0, 1, 2, 3};
    if (sweep == Sweep::large || (sweep == Sweep::crowded && n > 6)) variants = {turn % 3};
    for (const Index variant : variants) {
      Trial trial = make_trial(sweep, n, variant);
      // Only a large batch of order 5 gives each matrix a thread.
      if (sweep == Sweep::crowded || (sweep == Sweep::quick && gpu && n == 5))
        trial.count = std::clamp<Index>((gpu ? 1 << 22 : 1 << 18) / (n * n), 280, 70'000) + 1;
      // Enough for a warp to move its threads' matrices together, and few enough for racecheck.
      if (sweep == Sweep::quick && gpu && n == 3 && variant == 2) trial.count = 4201;
      SCOPED_TRACE(testing::Message() << trial);
      run(trial);
      if (testing::Test::HasFailure()) return;
    }
  }
}

void for_each_distinct(const std::vector<Member>& members, Index count, const std::function<bool(Index, Index)>& same,
                       const std::function<void(Index, Index)>& verify) {
  for (Index b = 0; b < count; ++b) {
    const Index member = b % std::ssize(members);
    if (b != member && same(b, member)) continue;
    SCOPED_TRACE(testing::Message() << "matrix " << b << ": " << members[member].name);
    verify(b, member);
    if (testing::Test::HasFailure()) return;
  }
}

bool same(const Matrix& a, const Matrix& b) { return std::ranges::equal(a.values, b.values, equal); }

bool same(const Outcome& a, const Outcome& b) {
  return a.info == b.info && equal(a.sign, b.sign) && equal(a.logabsdet, b.logabsdet) && equal(a.rcond, b.rcond) &&
         equal(a.residual, b.residual) && equal(a.orthogonality, b.orthogonality);
}

}  // namespace shoal::test
