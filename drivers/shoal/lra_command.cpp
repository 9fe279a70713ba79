#include <memory>

#include "commands.hpp"
#include "job/lra/lra_job.hpp"

namespace shoal::cli {
namespace {

Action declare_lra(Arguments& arguments) {
  const auto options = std::make_shared<lra_job::Options>();
  LraOptions& lra = options->lra;
  arguments.text("INPUT", "", "FILE, FILE:/dataset or FILE:/pattern* (default dataset A)", options->input).required();
  declare_output(arguments, options->output);
  arguments.choice<Select>("--select", "A = A[:, indices] X (the default), or A = X A[indices, :]", lra.select,
                           {{"columns", Select::columns}, {"rows", Select::rows}});
  const Argument relative = arguments.number(
      "--tol", "T", "relative Frobenius error (default 1e-12; 1e-5 in float, 1e-2 in half)", lra.tolerance);
  arguments.number("--abs-tol", "T", "absolute Frobenius error", lra.absolute_tolerance).excludes(relative);
  arguments.integer("--max-rank", "K", "stop at this rank", lra.max_rank);
  arguments.integer("--oversample", "P", "pivots to take beyond the tolerance (default 0)", lra.oversample);
  arguments.choice<LraMethod>("--method", "exact gives the same bits on any number of ranks; auto tries fast first",
                              lra.method,
                              {{"auto", LraMethod::automatic}, {"fast", LraMethod::fast}, {"exact", LraMethod::exact}});
  arguments.choice<Int8Scheme>(
      "--int8-scheme", "how exact splits its integers; the result is the same", lra.scheme,
      {{"auto", Int8Scheme::automatic}, {"limbs", Int8Scheme::limbs}, {"crt", Int8Scheme::crt}});
  arguments.integer("--seed", "S", "of the sketch and the pivots (default 0)", lra.seed);
  arguments.flag("--skeleton", "also write the chosen columns or rows", options->skeleton);
  arguments.flag("--svd", "also write U, S and Vh of the approximation", options->svd);
  declare_reading(arguments, options->reading);
  declare_computing(arguments, options->device, lra.memory, options->output);
  return
      [options](Session& session, const Invocation& invocation) { return lra_job::run(session, invocation, *options); };
}

}  // namespace

Command lra_command() {
  return {"lra",
          "Approximate a large matrix by some of its columns or rows",
          {"mpirun -np 4 shoal lra tall.h5 -o out.h5 --tol 1e-10",
           "shoal lra wide.h5:/K -o out.h5 --select rows --max-rank 100 --svd --memory 2G"},
          JobKind::work,
          declare_lra};
}

}  // namespace shoal::cli
