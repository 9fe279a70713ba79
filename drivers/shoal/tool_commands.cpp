#include <memory>

#include "doctor/doctor.hpp"
#include "generate/generate.hpp"
#include "inspect/inspect.hpp"
#include "other_commands.hpp"

namespace shoal::cli {
namespace {

Action declare_generate(Arguments& arguments) {
  using enum io::ElementType;
  const auto options = std::make_shared<generate::Options>();
  std::vector<std::pair<std::string, generate::Kind>> kinds;
  for (const char* name : generate::kind_names) kinds.emplace_back(name, static_cast<generate::Kind>(kinds.size()));
  arguments.choice("KIND", "the matrices A", options->kind, kinds).required();
  arguments.integer("--n", "N", "columns, and rows unless --m is given", options->n).required();
  arguments.integer("--m", "M", "rows, for random, sphere and oscillatory", options->m);
  arguments.integer("--batch", "B", "matrices (default one, without a batch axis)", options->batch);
  arguments.integer("--nrhs", "R", "also write random right-hand sides B, of R columns", options->nrhs);
  arguments.choice<io::ElementType>(
      "--type", "float, double (default), their complex forms, half, complex half", options->type,
      {{"s", float32}, {"d", float64}, {"c", complex64}, {"z", complex128}, {"h", float16}, {"j", complex32}});
  arguments.integer("--seed", "S", "default 0", options->seed);
  arguments.number("--condition", "K", "of conditioned (default 1e8; 3e3 in float, 30 in half)", options->condition, 1);
  arguments.number("--wavenumber", "W", "of sphere and oscillatory (default 1)", options->wavenumber);
  arguments.integer("--separation", "D", "empty grid lines between oscillatory's patches (default 0)",
                    options->separation);
  declare_output(arguments, options->output);
  return [options](Session& session, const Invocation& invocation) {
    return generate::run(session, *options, invocation);
  };
}

Action declare_inspect(Arguments& arguments) {
  const auto options = std::make_shared<inspect::Options>();
  arguments.text("FILE", "", "an input or a result", options->file).required();
  arguments.flag("--json", "print JSON instead of text", options->json);
  arguments.text("--html", "REPORT", "also write a self-contained page with figures", options->html);
  declare_reading(arguments, options->reading);
  return [options](Session& session, const Invocation& /*invocation*/) { return inspect::run(session, *options); };
}

Action declare_doctor(Arguments& arguments) {
  const auto device = std::make_shared<DeviceChoice>(DeviceChoice::automatic);
  declare_device(arguments, *device);
  return [device](Session& session, const Invocation& /*invocation*/) { return doctor::run(session, *device); };
}

}  // namespace

std::vector<Command> tool_commands() {
  return {{"generate",
           "Write sample matrices, the same for any number of ranks",
           {"shoal generate dominant -o in.h5 --n 64 --batch 1000 --nrhs 1",
            "shoal generate sphere -o tall.h5 --m 65536 --n 2048 --type z"},
           JobKind::work,
           declare_generate},
          {"inspect",
           "Show how an input would be read, or summarise a result",
           {"shoal inspect in.h5", "shoal inspect out.h5 --html report.html"},
           JobKind::work,
           declare_inspect},
          {"doctor",
           "Show each rank's host, cores and GPU, and test an allreduce",
           {"mpirun -np 4 shoal doctor", "srun --mpi=pmix shoal doctor --device gpu"},
           JobKind::work,
           declare_doctor}};
}

}  // namespace shoal::cli
