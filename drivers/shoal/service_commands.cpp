#include <fmt/format.h>

#include <memory>

#include "other_commands.hpp"
#include "service/job_file.hpp"
#include "service/serve.hpp"
#include "service/status.hpp"
#include "submit_arguments.hpp"

namespace shoal::cli {
namespace {

/// Under mpirun, too, a spool is changed once.
Action on_root(std::function<void()> work) {
  return [work = std::move(work)](Session& session, const Invocation& /*invocation*/) {
    session.world().on_root(work);
    return Exit::good;
  };
}

std::shared_ptr<std::string> declare_spool(Arguments& arguments) {
  auto spool = std::make_shared<std::string>();
  arguments.text("SPOOL", "", "the service's folder", *spool).required();
  return spool;
}

Action declare_run(Arguments& arguments) {
  const auto options = std::make_shared<service::RunOptions>();
  arguments.text("JOBFILE", "", "a command line without `shoal` on each line", options->file).required();
  Argument parts =
      arguments.integer("--parts", "N", "deal the commands into N parts, as for a job array", options->parts, 1);
  parts.needs(arguments.integer("--part", "I", "run only commands I, I + N, ...", options->part, 1).needs(parts));
  return [options](Session& session, const Invocation& /*invocation*/) {
    return service::run_job_file(session, *options, parse);
  };
}

Action declare_serve(Arguments& arguments) {
  const auto options = std::make_shared<service::ServeOptions>();
  arguments.text("SPOOL", "", "a private folder, created if need be", options->spool).required();
  arguments.number("--idle-exit", "SECONDS", "end after this long without a job", options->idle_exit);
  return [options](Session& session, const Invocation& /*invocation*/) {
    return service::serve(session, *options, parse);
  };
}

Action declare_submit(Arguments& arguments) {
  const auto options = std::make_shared<service::SubmitOptions>();
  declare_submit_arguments(arguments, *options);
  return [options](Session& session, const Invocation& invocation) {
    Exit code = Exit::good;
    session.world().on_root([&] {
      options->words = submitted_words(invocation.words);
      parse_work(parse, {options->words});
      code = service::submit(*options);
    });
    session.world().broadcast(code);
    return code;
  };
}

Action declare_status(Arguments& arguments) {
  const auto spool = declare_spool(arguments);
  const auto json = std::make_shared<bool>(false);
  arguments.flag("--json", "print JSON, with every job", *json);
  return on_root([spool, json] { fmt::print("{}", service::status(*spool, *json)); });
}

Action declare_cancel(Arguments& arguments) {
  const auto spool = declare_spool(arguments);
  const auto id = std::make_shared<Index>();
  arguments.integer("ID", "", "the number that submit printed", *id, 1).required();
  return on_root([spool, id] { service::cancel(*spool, *id); });
}

Action declare_stop(Arguments& arguments) {
  return on_root([spool = declare_spool(arguments)] { service::stop(*spool); });
}

}  // namespace

std::vector<Command> service_commands() {
  constexpr JobKind launch = JobKind::launch;
  return {
      {"run", "Run the lines of a job file in one launch", {"mpirun -np 4 shoal run jobs.txt"}, launch, declare_run},
      {"serve",
       "Stay resident and run the jobs that arrive in a spool",
       {"mpirun -np 4 shoal serve spool --idle-exit 600"},
       launch,
       declare_serve},
      {"submit", submit_summary, {"shoal submit spool --wait -- inverse in.h5 -o out.h5"}, launch, declare_submit},
      {"status", "List a spool's jobs", {"shoal status spool --json"}, launch, declare_status},
      {"cancel", "Drop a queued job, or stop a running one", {"shoal cancel spool 17"}, launch, declare_cancel},
      {"stop", "End a service after the job in hand", {"shoal stop spool"}, launch, declare_stop}};
}

}  // namespace shoal::cli
