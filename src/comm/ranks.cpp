#include "comm/ranks.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <cstring>
#include <numeric>

#include "comm/poll.hpp"

namespace shoal {
namespace {

constexpr std::size_t largest_transfer = std::size_t{1} << 30;  // bytes; MPI counts are ints
constexpr std::size_t small_transfer = 4096;
constexpr int message_tag = 1;

bool finished(MPI_Request& request) {
  int done = 0;
  check_mpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "a collective");
  return done != 0;
}

template <class T>
MPI_Datatype datatype() {
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? MPI_FLOAT : MPI_DOUBLE;
  if constexpr (std::is_signed_v<T>) return sizeof(T) == 4 ? MPI_INT32_T : MPI_INT64_T;
  return sizeof(T) == 4 ? MPI_UINT32_T : MPI_UINT64_T;
}

MPI_Op operation(Reduce how) {
  if (how == Reduce::sum) return MPI_SUM;
  return how == Reduce::min ? MPI_MIN : MPI_MAX;
}

/// Of several outcomes, the gravest is reported.
int gravity(Exit code) {
  constexpr std::array order{Exit::good, Exit::flagged, Exit::stopped, Exit::refused, Exit::failed};
  return static_cast<int>(std::ranges::find(order, code) - order.begin());
}

}  // namespace

void check_mpi(int status, const char* doing) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Failure(fmt::format("MPI error in {}: {}", doing, text.data()));
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  return gethostname(name.data(), HOST_NAME_MAX) == 0 ? name.data() : "unknown host";
}

Ranks::Ranks(MPI_Comm ranks) {
  if (ranks == MPI_COMM_NULL) return;
  check_mpi(MPI_Comm_dup(ranks, &handle_), "MPI_Comm_dup");
  check_mpi(MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  check_mpi(MPI_Comm_rank(handle_, &rank_), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(handle_, &size_), "MPI_Comm_size");
}

Ranks::~Ranks() {
  if (handle_ != MPI_COMM_NULL) MPI_Comm_free(&handle_);
}

std::vector<int> Ranks::neighbours() const {
  if (size_ == 1) return {0};
  MPI_Comm shared = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &shared), "MPI_Comm_split_type");
  const Ranks host(shared);
  check_mpi(MPI_Comm_free(&shared), "MPI_Comm_free");
  return host.allgather(rank_);
}

bool Ranks::barrier(double seconds) const {
  if (size_ == 1) return true;
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(handle_, &request), "a barrier");
  return poll([&] { return finished(request); }, seconds);
}

void Ranks::agree_on(const std::exception_ptr& error) const {
  Outcome outcome = outcome_of(error);
  const Index claim = allreduce(Index{gravity(outcome.code)} * size_ + (size_ - 1 - rank_), Reduce::max);
  if (claim < size_) return;
  const int speaker = size_ - 1 - static_cast<int>(claim % size_);
  if (outcome.code == Exit::failed || (outcome.code == Exit::refused && !is_root())) {
    outcome.message = fmt::format("rank {} on {}: {}", rank_, host_name(), outcome.message);
  }
  broadcast(outcome.code, speaker);
  broadcast(outcome.message, speaker);
  throw AgreedFailure(outcome.message, outcome.code);
}

void Ranks::broadcast_bytes(std::span<std::byte> bytes, int from) const {
  if (size_ == 1) return;
  if (bytes.size() <= small_transfer) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Ibcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, from, handle_, &request),
              "a broadcast");
    poll([&] { return finished(request); });
    return;
  }
  for (std::size_t first = 0; first < bytes.size(); first += largest_transfer) {
    const auto count = static_cast<int>(std::min(largest_transfer, bytes.size() - first));
    check_mpi(MPI_Bcast(&bytes[first], count, MPI_BYTE, from, handle_), "a broadcast");
  }
}

template <class T>
void Ranks::allreduce(std::span<T> values, Reduce how) const {
  if (size_ == 1) return;
  if (values.size_bytes() <= small_transfer) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), datatype<T>(),
                             operation(how), handle_, &request),
              "an allreduce");
    poll([&] { return finished(request); });
    return;
  }
  constexpr std::size_t step = largest_transfer / sizeof(T);
  for (std::size_t first = 0; first < values.size(); first += step) {
    const auto count = static_cast<int>(std::min(step, values.size() - first));
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &values[first], count, datatype<T>(), operation(how), handle_),
              "an allreduce");
  }
}

template void Ranks::allreduce(std::span<float>, Reduce) const;
template void Ranks::allreduce(std::span<double>, Reduce) const;
template void Ranks::allreduce(std::span<std::int32_t>, Reduce) const;
template void Ranks::allreduce(std::span<std::int64_t>, Reduce) const;
template void Ranks::allreduce(std::span<std::uint32_t>, Reduce) const;
template void Ranks::allreduce(std::span<std::uint64_t>, Reduce) const;

void Ranks::allgather_bytes(std::span<const std::byte> mine, void* all) const {
  if (size_ == 1) {
    std::memcpy(all, mine.data(), mine.size());
    return;
  }
  const auto count = static_cast<int>(mine.size());
  check_mpi(MPI_Allgather(mine.data(), count, MPI_BYTE, all, count, MPI_BYTE, handle_), "an allgather");
}

std::vector<std::string> Ranks::allgather(const std::string& text) const {
  if (size_ == 1) return {text};
  const std::vector<int> lengths = allgather(static_cast<int>(text.size()));
  std::vector<int> starts(lengths.size());
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(static_cast<std::size_t>(starts.back() + lengths.back()), '\0');
  check_mpi(MPI_Allgatherv(text.data(), static_cast<int>(text.size()), MPI_CHAR, joined.data(), lengths.data(),
                           starts.data(), MPI_CHAR, handle_),
            "an allgather");
  std::vector<std::string> all;
  for (int rank = 0; rank < size_; ++rank) all.push_back(joined.substr(starts[rank], lengths[rank]));
  return all;
}

void Ranks::send(int to, std::span<const Index> words) const {
  check_mpi(MPI_Send(words.data(), static_cast<int>(words.size()), MPI_INT64_T, to, message_tag, handle_), "a send");
}

std::optional<Ranks::Message> Ranks::try_receive() const {
  if (size_ == 1) return std::nullopt;
  int arrived = 0;
  MPI_Status status{};
  // Open MPI makes progress only after a probe has missed, so a second one finds what the first let in.
  for (int probe = 0; probe < 2 && arrived == 0; ++probe) {
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, message_tag, handle_, &arrived, &status), "a probe");
  }
  if (arrived == 0) return std::nullopt;
  int count = 0;
  check_mpi(MPI_Get_count(&status, MPI_INT64_T, &count), "MPI_Get_count");
  Message message{status.MPI_SOURCE, std::vector<Index>(static_cast<std::size_t>(count))};
  check_mpi(MPI_Recv(message.words.data(), count, MPI_INT64_T, message.sender, message_tag, handle_, MPI_STATUS_IGNORE),
            "a receive");
  return message;
}

Ranks::Message Ranks::receive() const {
  std::optional<Message> message;
  poll([&] { return (message = try_receive()).has_value(); });
  return *message;
}

}  // namespace shoal
