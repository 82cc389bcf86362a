// Who is in a tree, where the kernel does not keep track. A pure function over snapshots of the process table.
// These are the rules of "What may be killed" in docs/architecture.md: a process that meets none is left alone.
#pragma once

#include <set>
#include <vector>

#include "core/process.h"

namespace contained {

// A snapshot is read in two passes, because pids and session ids can change hands while it is being read.
struct SnapshotEntry {
  enum class Mark { kNone, kOurs, kAnothers };
  Process process;                 // from the first pass
  bool steady = false;             // the second pass found the same process, with the same parent and session
  Mark mark = Mark::kNone;         // in the environment at its pid, between the passes
  bool adopted = false;            // its parent is the one process to which the tree's orphans go
  bool in_resource_group = false;  // it is in the root's resource group, and has its tag if that has one
  bool recalled = false;           // `process` is from an earlier snapshot, and nothing else is set
};

struct TrackerRules {
  // Where the root is not known, its pid is 0, its start is a time that no member is older than, and its session is -1.
  ProcessId root;
  int root_session = 0;
  int owner_session = 0;
  // The root created its session, and outsiders never join one.
  bool session_is_own = false;
  // The root is alive or unreaped, so no later session can have its id.
  bool root_is_pinned = false;
  // Whoever has left the root's session is no member.
  bool spare_daemons = false;
  // The root's resource group, if it may not be that of whoever tracks.
  uint64_t resource_group = 0;
  // Whoever tracks may run elsewhere than the tree did, so its own orphans may go to another adopter.
  bool is_tracked_from_outside = false;
};

struct Membership {
  std::vector<Process> members;  // zombies included
  // The members of the snapshot before. This one may have missed what they forked just before an exit or an exec.
  std::vector<Process> earlier;
  // The sessions that a member led, and that still hold one.
  std::set<int> sessions;
  // Orphans that nothing proves to be members, and nothing proves to be outsiders, with their descendants.
  std::vector<Process> doubtful;
};

Membership track(const TrackerRules& rules, const Membership& before, const std::vector<SnapshotEntry>& snapshot);

}  // namespace contained
