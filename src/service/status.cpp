#include "service/status.hpp"

#include <fmt/format.h>

#include <map>

#include "io/json.hpp"
#include "io/text.hpp"
#include "job/job.hpp"
#include "service/spool.hpp"

namespace shoal::service {
namespace {

constexpr std::size_t ended_jobs_shown = 20;

struct Row {
  Index id = 0;
  State state = State::queued;
  Record record;

  [[nodiscard]] std::string line() const { return Invocation{record.words}.line(); }
  [[nodiscard]] const char* state_name(bool served) const {
    return state == State::running && !served ? "interrupted" : name_of(state);
  }
};

struct Listing {
  std::vector<Row> rows;
  std::size_t left_out = 0;
};

Listing list_jobs(const Spool& spool, bool all) {
  std::map<Index, State> states;
  for (const State state : all_states) {
    for (const Index id : spool.list(state)) states[id] = state;
  }
  const auto has_ended = [](const auto& job) { return job.second >= State::cancelled; };
  const auto ended = static_cast<std::size_t>(std::ranges::count_if(states, has_ended));
  Listing listing;
  for (const auto& job : states) {
    if (!all && has_ended(job) && listing.left_out + ended_jobs_shown < ended) {
      ++listing.left_out;
      continue;
    }
    std::optional<Row> latest;  // the job may have moved on since it was listed
    for (const State state : all_states) {
      if (const std::optional<Record> record = spool.read(state, job.first)) latest = {job.first, state, *record};
    }
    if (latest) listing.rows.push_back(*latest);
  }
  return listing;
}

std::string as_json(const Spool& spool, bool served) {
  io::Json jobs = io::Json::array();
  for (const Row& row : list_jobs(spool, true).rows) {
    const bool done = row.state == State::done;
    jobs.push_back({{"id", row.id},
                    {"state", row.state_name(served)},
                    {"exit_code", done ? io::Json(static_cast<int>(row.record.code)) : io::Json()},
                    {"seconds", done ? io::Json(row.record.seconds) : io::Json()},
                    {"command", row.record.words},
                    {"folder", row.record.folder},
                    {"log", spool.log(row.id).string()}});
  }
  return io::to_text({{"spool", spool.path().string()}, {"served", served}, {"jobs", jobs}});
}

std::string as_text(const Spool& spool, bool served) {
  const Listing listing = list_jobs(spool, false);
  std::string text = fmt::format("{} is running on {}\n", served ? "A service" : "No service", spool.path().string());
  if (listing.rows.empty()) return text + "No jobs\n";
  text += "    ID  STATE        EXIT   SECONDS  COMMAND\n";
  for (const Row& row : listing.rows) {
    const std::string ending = fmt::format("{:4}{:10.3f}", static_cast<int>(row.record.code), row.record.seconds);
    text += fmt::format("{:6}  {:13}{:14}  {}\n", row.id, row.state_name(served),
                        row.state == State::done ? ending : "", io::printable(row.line()));
  }
  if (listing.left_out > 0) text += fmt::format("{} earlier jobs have ended; --json lists them\n", listing.left_out);
  return text + fmt::format("What a job printed is in {}\n", (spool.log(0).parent_path() / "ID").string());
}

}  // namespace

std::string status(const std::string& folder, bool json) {
  const Spool spool(folder, Spool::Missing::refuse);
  return (json ? as_json : as_text)(spool, spool.is_served());
}

}  // namespace shoal::service
