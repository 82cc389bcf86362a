// Trees that nobody holds, for `ps`, `reap` and the watcher. POSIX and Windows each implement these functions.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/daemon_policy.h"
#include "core/ended.h"
#include "core/process.h"
#include "core/sparing.h"

namespace contained {

struct OrphanedTree {
  std::vector<ProcessId> members;  // as far as they are known
  std::vector<ProcessId> others;   // the tops of other trees, which are left alone even if they descend from this one
  ProcessId server;                // for a tree that has no marker
  DaemonPolicy policy;
  // From its marker, if it has one.
  std::string marker;
  ProcessId owner;
  uint64_t resource_group = 0;
};

// How the shutdown of a tree went, where no keeper reports it.
struct ShutdownReport {
  const char* ended_by = "term";
  int64_t duration_ms = 0;
  Ended ended;
  std::vector<Spared> spared;
  std::vector<ProcessId> survivors;  // members that outlasted SIGKILL, or that we may not signal
  std::vector<ProcessId> doubtful;   // what may be a member, and was left for want of proof
};

// Those of its `members` that a shutdown would spare.
std::vector<Spared> find_spared(const OrphanedTree& tree);

// Returns a function that lists the tree's living members anew at each call.
std::function<std::vector<Process>()> follow_members(const OrphanedTree& tree);

// Ends all of the trees at the same time, and returns a report for each. Without a grace it gives the default one.
std::vector<ShutdownReport> end_orphans(const std::vector<OrphanedTree>& trees, std::optional<int> term_grace_ms);

}  // namespace contained
