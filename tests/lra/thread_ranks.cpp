#include "lra/thread_ranks.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace shoal::test {
namespace {

class Meeting {
 public:
  explicit Meeting(int ranks) : offers(ranks) {}

  /// Throws if a rank stays away, which ends the tests instead of hanging them.
  void wait_for_all() {
    std::unique_lock lock(mutex_);
    const std::size_t all_in = (arrivals_++ / offers.size() + 1) * offers.size();
    changed_.notify_all();
    if (!changed_.wait_for(lock, std::chrono::minutes(2), [&] { return arrivals_ >= all_in; })) {
      throw std::runtime_error("a rank has missed a collective");
    }
  }

  std::vector<const void*> offers;

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t arrivals_ = 0;
};

class ThreadRank final : public Communicator {
 public:
  ThreadRank(Meeting& meeting, int rank) : meeting_(&meeting), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return static_cast<int>(meeting_->offers.size()); }
  void sum(Context& context, double* values, Index count) override { fold(context, values, count, std::plus()); }
  void sum(Context& context, std::int64_t* values, Index count) override { fold(context, values, count, std::plus()); }
  void max(Context& context, double* values, Index count) override { fold(context, values, count, std::ranges::max); }
  void broadcast(Context& context, std::byte* bytes, Index count) override {
    fold(context, bytes, count, [](std::byte first, std::byte /*later*/) { return first; });
  }

 private:
  template <class T, class Combine>
  void fold(Context& context, T* values, Index count, Combine combine) {
    std::vector<T> mine(count);
    context.copy(values, count, mine.data());
    context.synchronize();
    meeting_->offers[rank_] = &mine;
    meeting_->wait_for_all();
    const auto offer = [&](int rank) -> auto& { return *static_cast<const std::vector<T>*>(meeting_->offers[rank]); };
    std::vector<T> all = offer(0);
    for (int other = 1; other < size(); ++other) std::ranges::transform(all, offer(other), all.begin(), combine);
    meeting_->wait_for_all();
    context.copy(all.data(), count, values);
  }

  Meeting* meeting_;
  int rank_;
};

}  // namespace

void on_ranks(int ranks, Device device, const std::function<void(Context&, Communicator&)>& work) {
  Meeting meeting(ranks);
  std::vector<Context> contexts;
  contexts.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) contexts.push_back(device == Device::gpu ? Context::gpu() : Context::cpu(1));
  std::vector<std::jthread> threads;
  threads.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      ThreadRank communicator(meeting, rank);
      work(contexts[rank], communicator);
    });
  }
}

}  // namespace shoal::test
