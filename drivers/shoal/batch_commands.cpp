// The commands that run an operation on each matrix of a batch.
#include <memory>

#include "commands.hpp"
#include "job/batch/batch_job.hpp"
#include "job/operations/operations.hpp"

namespace shoal::cli {
namespace {

using batch::BatchOptions;

void declare_common(Arguments& arguments, BatchOptions& options) {
  batch::MathOptions& math = options.math;
  declare_reading(arguments, math.reading);
  arguments.choice<Precision>("--precision", "of the arithmetic; results keep the data's type", math.precision,
                              {{"single", Precision::float32}, {"double", Precision::float64}});
  arguments.flag("--no-check", "skip the residual and orthogonality", math.no_check);
  arguments.number("--threshold", "T", "flag a matrix whose residual is above T", math.threshold);
  const Argument compare =
      arguments.text("--compare", "OPERAND", "measure another program's result against ours", math.compare);
  arguments.number("--compare-tol", "T", "flag a matrix whose deviation is above T", math.compare_tolerance)
      .needs(compare);
  declare_computing(arguments, options.device, options.memory, options.output);
  arguments.number("--checkpoint", "SECONDS", "between checkpoints (default 30; 0 is after every chunk)",
                   options.checkpoint_seconds);
}

/// `declare` adds the operation's own options to a Request, from which `operation` makes its description.
template <class Request, class Declare, class Make>
Command batch_command(std::string name, std::string summary, std::vector<std::string> examples, Declare declare,
                      Make operation) {
  const auto declare_all = [declare, operation](Arguments& arguments) -> Action {
    const auto options = std::make_shared<BatchOptions>();
    const auto request = std::make_shared<Request>();
    arguments.text("INPUT", "OPERAND", "FILE, FILE:/dataset or FILE:'/pattern*'", options->input).required();
    declare_output(arguments, options->output);
    declare(arguments, *request);
    declare_common(arguments, *options);
    return [options, request, operation](Session& session, const Invocation& invocation) {
      return run_batch(session, invocation, operation(*request), *options);
    };
  };
  return {std::move(name), std::move(summary), std::move(examples), JobKind::work, declare_all};
}

void declare_op(Arguments& arguments, const std::string& name, const std::string& matrix, Op& op) {
  arguments.choice<Op>(name, "use " + matrix + " as it is (default), transposed, or conjugated too", op,
                       {{"N", Op::none}, {"T", Op::transpose}, {"C", Op::conjugate_transpose}});
}

void declare_operand(Arguments& arguments, const std::string& option, const std::string& what, const std::string& name,
                     std::string& target) {
  arguments.text(option, "OPERAND", what + " (default: " + name + " in INPUT's file)", target);
}

void declare_inverse(Arguments& arguments, batch::InverseRequest& request) {
  arguments.flag("--transpose", "write the transpose of the inverse", request.transpose);
}

void declare_solve(Arguments& arguments, batch::SolveRequest& request) {
  using batch::RightHandSides;
  declare_operand(arguments, "--b", "the right-hand sides", "B", request.b);
  declare_op(arguments, "--trans", "A", request.op);
  arguments.choice<RightHandSides>("--rhs", "what B holds, where its shape fits both", request.rhs,
                                   {{"vectors", RightHandSides::vectors}, {"matrix", RightHandSides::matrix}});
}

void declare_getrs(Arguments& arguments, batch::SolveRequest& request) {
  declare_solve(arguments, request);
  declare_operand(arguments, "--pivots", "the row interchanges", "pivots", request.pivots);
  arguments.choice<int>("--pivot-base", "LAPACK counts from 1 (default), SciPy from 0", request.pivot_base,
                        {{"0", 0}, {"1", 1}});
}

void declare_gemm(Arguments& arguments, batch::GemmRequest& request) {
  declare_operand(arguments, "--b", "the right factor", "B", request.b);
  declare_operand(arguments, "--c", "the addend, unread when beta is 0", "C", request.c);
  declare_op(arguments, "--trans-a", "A", request.op_a);
  declare_op(arguments, "--trans-b", "B", request.op_b);
  arguments.option("--alpha", "NUMBER", "such as 2 or 1+2i (default 1)",
                   [&request](const std::string& text) { request.alpha = Arguments::to_complex(text); });
  arguments.option("--beta", "NUMBER", "such as 2 or 1+2i (default 0)",
                   [&request](const std::string& text) { request.beta = Arguments::to_complex(text); });
}

void declare_triangle(Arguments& arguments, batch::EigenRequest& request) {
  arguments.choice<Triangle>("--uplo", "read only this triangle (default: both, which must agree)", request.triangle,
                             {{"lower", Triangle::lower}, {"upper", Triangle::upper}});
}

void declare_eigh(Arguments& arguments, batch::EigenRequest& request) {
  declare_triangle(arguments, request);
  arguments.flag("--values-only", "compute no vectors and no checks", request.values_only);
}

void declare_eigcheck(Arguments& arguments, batch::EigenRequest& request) {
  declare_operand(arguments, "--w", "m <= n eigenvalues", "W", request.w);
  declare_operand(arguments, "--z", "their vectors, n x m", "Z", request.z);
  declare_triangle(arguments, request);
}

struct NoRequest {};

}  // namespace

std::vector<Command> batch_commands() {
  return {
      batch_command<batch::InverseRequest>(
          "inverse", "Invert each matrix, with its determinant and condition",
          {"mpirun -np 4 shoal inverse in.h5 -o out.h5", "shoal inverse 'bands.h5:/k/H*' -o green.h5 --complex-pairs"},
          declare_inverse, batch::inverse_operation),
      batch_command<NoRequest>(
          "getrf", "Factor each matrix as P A = L U", {"shoal getrf in.h5 -o lu.h5"},
          [](Arguments& /*arguments*/, NoRequest& /*request*/) {},
          [](const NoRequest& /*request*/) { return batch::getrf_operation(); }),
      batch_command<batch::SolveRequest>("getrs", "Solve op(A) X = B from LU factors and pivots",
                                         {"shoal getrs lu.h5 --b rhs.h5 -o x.h5",
                                          "shoal getrs scipy.h5:/lu --pivots scipy.h5:/piv --pivot-base 0 -o x.h5"},
                                         declare_getrs, batch::getrs_operation),
      batch_command<batch::SolveRequest>(
          "solve", "Solve op(A) X = B",
          {"shoal solve in.h5 -o x.h5", "shoal solve data.mat:/K --b data.mat:/f --trans T -o x.h5"}, declare_solve,
          batch::solve_operation),
      batch_command<batch::GemmRequest>(
          "gemm", "Multiply: C = alpha op(A) op(B) + beta C",
          {"shoal gemm in.h5 -o c.h5 --trans-a C --alpha 1+2i", "shoal gemm in.h5 -o c.h5 --compare theirs.h5:/C"},
          declare_gemm, batch::gemm_operation),
      batch_command<batch::EigenRequest>(
          "eigh", "Find the eigenvalues and vectors of symmetric or Hermitian matrices",
          {"shoal eigh in.h5 -o pairs.h5", "shoal eigh in.h5:/H -o w.h5 --values-only --uplo lower"}, declare_eigh,
          batch::eigh_operation),
      batch_command<batch::EigenRequest>("eigcheck", "Check any solver's eigenpairs",
                                         {"shoal eigcheck in.h5 --w pairs.h5 --z pairs.h5 -o verdict.h5"},
                                         declare_eigcheck, batch::eigcheck_operation),
  };
}

}  // namespace shoal::cli
