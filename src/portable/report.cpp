#include "portable/report.hpp"

#include <numbers>

#include "core/instantiate.hpp"
#include "portable/team.hpp"

namespace shoal {

template <Scalar T>
void report_empty(Engine& engine, const Report<T>& report, Index count) {
  for_each_team(engine, count, 1, [=] SHOAL_PORTABLE(Team /*team*/, Index b) {
    const auto write = [b](auto* array, int value) {
      if (array != nullptr) store(array + b, value);
    };
    write(report.info, info::good);
    write(report.sign, 1);
    write(report.logabsdet, 0);
    write(report.rcond, 1);
    write(report.residual, 0);
    write(report.orthogonality, 0);
  });
}

void shift_logabsdet(Engine& engine, double* logabsdet, Index count, Index n, Shift shift) {
  if (logabsdet == nullptr) return;
  for_each_team(engine, count, 1, [=] SHOAL_PORTABLE(Team /*team*/, Index b) {
    logabsdet[b] += static_cast<double>(n * shift(b)) * std::numbers::ln2;
  });
}

#define SHOAL_REPORT_EMPTY(T) void report_empty(Engine&, const Report<T>&, Index)
SHOAL_INSTANTIATE(SHOAL_REPORT_EMPTY);

}  // namespace shoal
