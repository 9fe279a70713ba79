// The request to stop at the next point from which a job can resume.
#pragma once

namespace shoal {

/// Makes SIGUSR1 and SIGTERM request a stop, and turns SIGXFSZ and SIGPIPE into errors of the write that met them.
void install_signal_handlers();

/// This process's own flag: ranks must agree before they act on it.
[[nodiscard]] bool stop_requested();

/// Makes or withdraws a request of the program's own, from any thread. A signal's request stands.
void set_stop_requested(bool requested);

}  // namespace shoal
