#include "cpu/blas_threads.hpp"

#include <cblas.h>

#include <mutex>

namespace shoal::cpu {
namespace {

std::mutex mutex;
int holders = 0;
int callers_threads = 0;

}  // namespace

BlasThreads::BlasThreads(int threads) {
  const std::scoped_lock lock(mutex);
  const int current = openblas_get_num_threads();
  const bool first = holders++ == 0;
  if (first) callers_threads = current;
  if (threads < current || (first && threads > current)) openblas_set_num_threads(threads);
}

BlasThreads::~BlasThreads() {
  const std::scoped_lock lock(mutex);
  if (--holders == 0 && openblas_get_num_threads() != callers_threads) openblas_set_num_threads(callers_threads);
}

}  // namespace shoal::cpu
