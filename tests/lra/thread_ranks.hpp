// Ranks as threads of the test, each with a context of its own.
#pragma once

#include <functional>

#include "shoal/communicator.hpp"

namespace shoal::test {

/// Runs `work` on every rank and waits for all. Each must make the same collective calls.
void on_ranks(int ranks, Device device, const std::function<void(Context&, Communicator&)>& work);

}  // namespace shoal::test
