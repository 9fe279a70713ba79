#include "lra/site.hpp"

#include <cmath>
#include <limits>

#include "lra/backend.hpp"
#include "lra/elements.hpp"

namespace shoal {
namespace {

class SingleProcess final : public Communicator {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  void sum(Context& /*context*/, double* /*values*/, Index /*count*/) override {}
  void sum(Context& /*context*/, std::int64_t* /*values*/, Index /*count*/) override {}
  void max(Context& /*context*/, double* /*values*/, Index /*count*/) override {}
  void broadcast(Context& /*context*/, std::byte* /*bytes*/, Index /*count*/) override {}
};

}  // namespace

Communicator& single_process() {
  static SingleProcess alone;
  return alone;
}

namespace lowrank {

Site::Site(Context& context, Communicator& ranks, std::optional<Index> memory) : context_(&context), ranks_(&ranks) {
  constexpr Index least_state_bytes = Index{64} << 20;
  const Index limit = memory.value_or(std::numeric_limits<Index>::max());
  batch_bytes_ = std::min(limit / 8, context.workspace_limit());
  state_bytes_ = std::max(limit / 4 * 3, least_state_bytes);
}

std::vector<double> Site::totals(double* values, Index count) const {
  sum(values, count);
  agree(values, count);
  return download(values, count);
}

double Site::root_of_total(View<const double> squares) const {
  const Matrix<double> total = zeros<double>(engine(), 1);
  add_column_sums(engine(), squares, total.data);
  return std::sqrt(totals(total.data, 1).front());
}

void Site::read_back(const void* from, Index bytes, void* to) const {
  if (bytes > 0) run_on(engine(), ReadBackProblem{from, bytes, to});
}

std::vector<Index> Site::gather(Index value) const {
  std::vector<Index> values(ranks_->size());
  values[rank()] = value;
  if (values.size() == 1) return values;
  const Buffer<Index> shared = upload(values);
  ranks_->sum(*context_, shared.get(), std::ssize(values));
  return download(shared.get(), std::ssize(values));
}

}  // namespace lowrank
}  // namespace shoal
