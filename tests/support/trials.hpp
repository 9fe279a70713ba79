// The sizes that the sweeps visit, and seeded choices of everything else.
#pragma once

#include <functional>
#include <ostream>
#include <vector>

#include "core/random.hpp"
#include "support/batch.hpp"
#include "support/zoo.hpp"

namespace shoal::test {

/// One call of an operation.
struct Trial {
  Index n = 0;
  Seed seed = 0;
  Layout input = {};
  Layout result = {};
  Layout other = {};  ///< of a second input
  bool in_place = false;
  bool checked = true;
  bool bare = false;  ///< asks for nothing optional but the check
  Precision precision = Precision::data;
  Index members = 100;  ///< at most so many distinct matrices
  Index count = 0;      ///< if not 0, they repeat until there are so many

  /// The same one of the choices for the same seed and salt.
  template <class Choice>
  [[nodiscard]] Choice pick(Index salt, const std::vector<Choice>& choices) const {
    return choices[RandomStream(seed).bits(-1 - salt) % choices.size()];
  }

  [[nodiscard]] std::vector<Member> zoo(Kind kind) const {
    return test::zoo(n, kind, kind.in(precision), seed, members);
  }
};

std::ostream& operator<<(std::ostream& out, const Trial& trial);

enum class Sweep {
  quick,    ///< a few matrices in each size range: for sanitizers
  small,    ///< to n = 40
  medium,   ///< to n = 160
  blocked,  ///< to n = 273
  large,    ///< to n = 1109
  crowded,  ///< batches that fill a GPU several times over
};

/// Runs the trials of a sweep until one fails. A GPU, which has a kernel for each size class, gets more sizes than the
/// CPU; SHOAL_TEST_SIZES="33 65" replaces those of the quick sweep.
void for_each_trial(const Context& context, Sweep sweep, const std::function<void(const Trial&)>& run);

/// Calls verify(b, member) on each matrix of a batch of repeated members, until one fails. It skips a matrix for which
/// same(b, member) says that the result is that of the member's first appearance.
void for_each_distinct(const std::vector<Member>& members, Index count, const std::function<bool(Index, Index)>& same,
                       const std::function<void(Index, Index)>& verify);

/// Equal, or NaN in the same places.
bool same(const Matrix& a, const Matrix& b);
bool same(const Outcome& a, const Outcome& b);

}  // namespace shoal::test

/// The sweeps of one operation, as tests of their own so that they spread over shards. `run` is a function template of
/// the scalar type that takes a context and a trial.
#define SHOAL_SWEEP(suite, name, sweep, run)                                                    \
  SHOAL_TYPED_TEST(suite, name) {                                                               \
    for_each_trial(context, Sweep::sweep, [&](const Trial& trial) { run<T>(context, trial); }); \
  }
#define SHOAL_SWEEPS(suite, run)                 \
  SHOAL_SWEEP(suite##Quick, Sizes, quick, run)   \
  SHOAL_SWEEP(suite, SmallSizes, small, run)     \
  SHOAL_SWEEP(suite, MediumSizes, medium, run)   \
  SHOAL_SWEEP(suite, BlockedSizes, blocked, run) \
  SHOAL_SWEEP(suite, LargeSizes, large, run)     \
  SHOAL_SWEEP(suite, CrowdedBatches, crowded, run)
