// The guard ends a server that has lost its harness.
#pragma once

#include <functional>
#include <string>

#include "core/daemon_policy.h"

namespace contained {

struct GuardOptions {
  int grace_ms = 0;
  bool grace_given = false;
  std::string marker;  // a NAME=value pair that children started from now on inherit
  DaemonPolicy daemons;
  std::string keeper;                // the executable that watches spared daemons
  bool tree_spares_daemons = false;  // of the contained tree that this process is in, if any
};

// Starts a detached thread that waits, without reading stdin, until the harness dies or hangs stdin up. The thread then
// calls `on_harness_gone`, waits `grace_ms`, ends this process's descendants, and ends this process.
// Call it once per process.
void start_guard(const GuardOptions& options, std::function<void()> on_harness_gone);

// For a guarded process that is exiting by itself: ends its descendants if the harness has gone.
void finish_guard();

}  // namespace contained
