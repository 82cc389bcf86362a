// What the tracker remembers of the processes that are not its own, so that a scan need not read them all again.
// This takes a `version`, so it has any effect only on macOS.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "core/tracker.h"

namespace contained {

class NonMembers {
 public:
  // The caller must be in the root's resource group.
  explicit NonMembers(ProcessId root) : root_(root) {}

  // For a process that is no member so far: what stands in for it, unless it has to be read.
  std::optional<Process> recall(ProcessId id, uint32_t version, const Membership& membership);

  // An exec makes a process's present parent pass for the one that forked it. This puts back what we saw first.
  void restore_parent(Process& process) const;

  // After each snapshot. `is_unmarked` must say so only of an environment that was there to be read.
  void update(const std::vector<SnapshotEntry>& snapshot, const Membership& membership,
              const std::function<bool(int pid)>& is_unmarked);

  // Makes the next snapshot read all that might be a member.
  void reopen();

 private:
  enum class Case {
    kOpen,      // it may yet be claimed as it is
    kUnmarked,  // only an exec, or a new member, could change the verdict
    kBarred,    // older than the root, or in another resource group, which nothing changes
  };
  struct NonMember {
    Process process;
    Case verdict;
  };

  bool is_in_other_resource_group(int pid);

  ProcessId root_;
  uint64_t own_group_ = 0;
  std::map<ProcessId, NonMember> known_;
};

}  // namespace contained
