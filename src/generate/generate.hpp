// Writes sample matrices to a file.
#pragma once

#include <optional>

#include "io/output.hpp"
#include "job/job.hpp"

namespace shoal::generate {

/// See core/samples.hpp.
enum class Kind { random, dominant, conditioned, hermitian, frank, clustered, sphere, oscillatory };
inline constexpr std::array kind_names{"random", "dominant",  "conditioned", "hermitian",
                                       "frank",  "clustered", "sphere",      "oscillatory"};

struct Options {
  Kind kind = Kind::random;
  Index n = 0;
  std::optional<Index> m;
  std::optional<Index> batch;  ///< nothing gives one matrix, without a batch axis
  std::optional<Index> nrhs;
  io::ElementType type = io::ElementType::float64;
  Index seed = 0;
  std::optional<double> condition;
  std::optional<double> wavenumber;
  std::optional<Index> separation;
  io::OutputOptions output;
};

/// Collective. Writes `A`, and `B` if it has right-hand sides, with the same bits for any number of ranks and threads.
Exit run(Session& session, Options options, const Invocation& invocation);

}  // namespace shoal::generate
