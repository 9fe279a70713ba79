// Shows how a launch is placed on its hosts, and tests that its ranks can reduce together.
#pragma once

#include "comm/session.hpp"

namespace shoal::doctor {

/// Collective. Advice does not change the exit code; a wrong sum is a failure.
Exit run(Session& session, DeviceChoice device);

}  // namespace shoal::doctor
