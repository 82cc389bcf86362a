// Finding the harness from below, for the wrapper and the guard.
#pragma once

#include <optional>

#include "core/process.h"
#include "os/posix/events.h"

namespace contained {

// Arranges for kExit when the harness dies, and kHangUp when stdin hangs up. Returns the harness, if we can see it.
// `known_pid` is that of a parent who has said that it is the harness.
std::optional<ProcessId> watch_harness(Events& events, bool heeds_stdin = true, int known_pid = 0);

}  // namespace contained
