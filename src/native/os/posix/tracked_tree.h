// Feeds the tracker from the real process table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/containment.h"
#include "core/tracker.h"
#include "os/posix/strangers.h"

namespace contained {

// For a root that this process's session was given to, or that made its own.
TrackerRules rules_for(const Containment& containment, ProcessId root, int owner_session);

// The caller must be in the root's domain unless the rules name that, and have its orphans go where the tree's do.
class TrackedTree {
 public:
  // With a `stamp` from os::stamp_own_process(), the marker counts only on a process that has that too.
  TrackedTree(const TrackerRules& rules, std::string marker, uint64_t stamp = 0)
      : rules_(rules), marker_(std::move(marker)), stamp_(stamp), strangers_(rules.root) {}

  // Takes a snapshot, and returns the members that are alive, other than the caller.
  std::vector<Process> scan() { return look(false); }

  // The same, and adds what may be a member for all that we can tell. That is for reports, and never for signals.
  std::vector<Process> scan_with_doubts() { return look(true); }

 private:
  std::vector<Process> look(bool with_doubts);
  std::vector<Sighting> take_snapshot();
  Sighting::Mark read_mark(int pid) const;
  void note_adoptions(std::vector<Sighting>& snapshot);

  TrackerRules rules_;
  std::string marker_;
  uint64_t stamp_;
  Membership membership_;
  Strangers strangers_;
  std::optional<ProcessId> adopter_;
};

// SIGTERM, then SIGCONT in case it is stopped. True if the first was delivered.
bool ask_to_end(ProcessId process);

}  // namespace contained
