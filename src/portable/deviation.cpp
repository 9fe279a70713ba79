#include "portable/deviation.hpp"

#include "core/instantiate.hpp"
#include "portable/traverse.hpp"

namespace shoal {

template <Scalar T>
void check_deviation(Engine& engine, MatrixBatch<const T> ours, MatrixBatch<const T> theirs, Check check) {
  for_each_matrix(engine, ours, [=] SHOAL_PORTABLE(Team team, Index b) {
    const int shift = -exponent_of(norm1(team, ours, b));
    const MatrixRef<const T> x = matrix_of(ours, b);
    const MatrixRef<const T> y = matrix_of(theirs, b);
    double size = 0;
    double distance = 0;
    for_each_element(team, ours, [&](Index i, Index j) {
      const auto element = scaled(x(i, j), shift);
      size += squared_modulus(element);
      distance += squared_modulus(scaled(y(i, j), shift) - element);
    });
    const double squared = ratio(team.sum(distance), team.sum(size));
    if (team.rank == 0) check.record(b, std::sqrt(squared));
  });
}

#define SHOAL_CHECK_DEVIATION(T) void check_deviation(Engine&, MatrixBatch<const T>, MatrixBatch<const T>, Check)
SHOAL_INSTANTIATE(SHOAL_CHECK_DEVIATION);

}  // namespace shoal
