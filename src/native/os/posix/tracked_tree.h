// Feeds the tracker from the real process table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/containment.h"
#include "core/process_list.h"
#include "core/tracker.h"
#include "os/posix/non_members.h"
#include "os/posix/process_table.h"

namespace contained {

// For a root that this process's session was given to, or that made its own.
TrackerRules rules_for(const Containment& containment, ProcessId root, int owner_session);

// For a tree whose root is not known, and none of whose members is older than `start`.
TrackerRules rules_without_root(uint64_t start);

// The caller must be in the root's resource group unless the rules name that. Its orphans must go where the tree's do,
// unless the rules say that it tracks from outside.
class TrackedTree {
 public:
  // `marker` may be empty. With a `tag` from os::tag_own_process(), the marker counts only on a process that has
  // that too.
  TrackedTree(const TrackerRules& rules, std::string marker, uint64_t tag = 0)
      : rules_(rules), marker_(std::move(marker)), tag_(tag), non_members_(rules.root) {}

  // For members that were proven by an earlier look. Call it before the first scan.
  void start_from(std::vector<Process> members) { membership_.members = std::move(members); }

  // Takes a snapshot, and returns the members that are alive, other than the caller.
  std::vector<Process> scan() { return scan_own_table(false); }

  // The same, and adds what may be a member for all that we can tell. That is for reports, and never for signals.
  std::vector<Process> scan_with_doubts() { return scan_own_table(true); }

  // Either of those, in a table that other trees share.
  std::vector<Process> scan(ProcessTable& table, bool with_doubts = false) { return look(table, {}, with_doubts); }

  // The members that had exited unreaped at the last scan.
  std::vector<Process> last_zombies() const { return zombies_in(membership_.members); }

 private:
  std::vector<Process> scan_own_table(bool with_doubts);
  std::vector<Process> look(ProcessTable& table, std::vector<SnapshotEntry> snapshot, bool with_doubts);
  void add_entries(ProcessTable& table, std::vector<SnapshotEntry>& snapshot) const;
  std::string_view marker_prefix() const;
  void note_adoptions(std::vector<SnapshotEntry>& snapshot);

  TrackerRules rules_;
  std::string marker_;
  uint64_t tag_;
  Membership membership_;
  NonMembers non_members_;
  std::optional<ProcessId> adopter_;
};

// Whether a process was orphaned, for a caller who may run elsewhere than it did. Besides the caller's own `adopter`,
// pid 1 counts, and so does an init in another resource group, which cannot have forked it.
bool is_adopted_anywhere(const Process& process, const std::optional<ProcessId>& adopter);

// SIGTERM, then SIGCONT in case it is stopped. Returns how the first went.
Delivery ask_to_end(ProcessId process);

}  // namespace contained
