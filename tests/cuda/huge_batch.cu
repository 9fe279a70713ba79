#include "cuda/huge_batch.hpp"

#include <algorithm>
#include <vector>

#include "core/samples.hpp"
#include "portable/traverse.hpp"

namespace shoal::test {
namespace {

constexpr std::int32_t judged_right = -100;
constexpr std::int32_t judged_wrong = -101;

constexpr float element(Index b, Index n, Index i, Index j) {
  return static_cast<float>(samples::dominant<double>(RandomStream(1).fork(b), n, i, j));
}

}  // namespace

void generate(Context& context, MatrixBatch<float> a) {
  for_each_matrix(context.engine(), a, [=] SHOAL_PORTABLE(Team team, Index b) {
    for_each_element(team, a, [&](Index i, Index j) { matrix_of(a, b).set(i, j, element(b, a.rows, i, j)); });
  });
}

Index count_wrong_inverses(Context& context, MatrixBatch<float> x, std::int32_t* info) {
  for_each_matrix(context.engine(), x, [=] SHOAL_PORTABLE(Team team, Index b) {
    const Index n = x.rows;
    const Index j = b % n;
    const double error = sum_of(team, n, [&](Index i) {
      double sum = i == j ? -1 : 0;
      for (Index k = 0; k < n; ++k) sum += static_cast<double>(element(b, n, i, k)) * matrix_of(x, b)(k, j);
      return std::fabs(sum);
    });
    team.sync();
    fill(team, x, b, 0);
    if (team.rank == 0) info[b] = info[b] == info::good && error < 1e-4 ? judged_right : judged_wrong;
  });
  std::vector<std::int32_t> codes(x.count);
  context.copy(info, x.count, codes.data());
  context.synchronize();
  return x.count - std::count(codes.begin(), codes.end(), judged_right);
}

}  // namespace shoal::test
