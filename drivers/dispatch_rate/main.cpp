// Measures how many claims a second rank 0 can answer, for the model of scaling in docs/cluster.md. Each other rank
// stands in for many, by keeping many claims in flight.
//
//     mpirun -np 2 --mca pml ob1 --mca btl self,tcp shoal-dispatch-rate
#include <fmt/format.h>

#include <ctime>

#include "comm/session.hpp"
#include "job/batch/dispatcher.hpp"

namespace shoal::batch {
namespace {

constexpr int claims_in_flight = 256;
constexpr int rounds = 400;

void claim(const Ranks& world) {
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < claims_in_flight; ++i) world.send(0, RankReport{.wants_work = true}.encode());
    for (int i = 0; i < claims_in_flight; ++i) static_cast<void>(world.receive());
  }
}

void answer(const Ranks& world) {
  constexpr int modelled_ranks = 1024;
  const Plan plan({Task{.batch = {Index{1} << 40}, .results = {{.name = "X", .item = {64, 64}}}}});
  Dispatcher dispatcher(plan, {8, 32 << 20, 4 << 20}, modelled_ranks, {});
  const Index claims = Index{rounds} * claims_in_flight * (world.size() - 1);
  const std::clock_t start = std::clock();
  for (Index i = 0; i < claims; ++i) {
    const Ranks::Message message = world.receive();
    world.send(message.sender, dispatcher.answer(RankReport::decode(message.words)).encode());
  }
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  fmt::print("{:.0f} claims answered per second of rank 0's CPU time\n", static_cast<double>(claims) / seconds);
}

}  // namespace
}  // namespace shoal::batch

int main() {
  const shoal::MpiRuntime mpi;
  const shoal::Ranks world(mpi.world());
  if (world.size() < 2) {
    fmt::print(stderr, "Start two ranks or more.\n");
    return 2;
  }
  (world.is_root() ? shoal::batch::answer : shoal::batch::claim)(world);
}
