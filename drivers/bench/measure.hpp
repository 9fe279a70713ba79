// Times a case through the public interface, and through the vendor's libraries.
#pragma once

#include <vector>

#include "case.hpp"
#include "timer.hpp"

namespace shoal::bench {

struct Measurement {
  double ms;
  double error;  ///< of the timed call's result, relative, in the worst matrix
  std::string note;
};

/// Throws if the result of the timed call is wrong.
Measurement measure(const Timer& timer, const Case& c);

/// The part of measure() that needs shoal::cluster.
Measurement measure_approximation(const Timer& timer, const Case& c);

/// Every cuBLAS and cuSOLVER routine that does the job, on the same values in the layout that suits it best.
std::vector<Timing> measure_vendors(const Timer& timer, const Case& c);

/// Calls work with a value of the case's scalar type.
template <class Work>
auto with_type(const Case& c, Work work) {
  if (c.type == 'S') return work(float{});
  if (c.type == 'D') return work(double{});
  if (c.type == 'C') return work(std::complex<float>{});
  return work(std::complex<double>{});
}

}  // namespace shoal::bench
