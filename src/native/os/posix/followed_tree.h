// A tracked tree that is scanned whenever a member forks, execs or exits.
#pragma once

#include <set>
#include <vector>

#include "os/posix/events.h"
#include "os/posix/tracked_tree.h"

namespace contained {

class FollowedTree {
 public:
  // Without an event, a scan is due this often while `is_behind()`.
  static constexpr int kCatchUpMs = 100;

  FollowedTree(TrackedTree& tree, Events& events) : tree_(tree), events_(events) {}

  // For kActivity. It scans until every member is watched, or a few times.
  void catch_up();

  // Scans once.
  const std::vector<Process>& scan();

  // As the last scan that worked found them.
  const std::vector<Process>& members() const { return members_; }

  // Whether the last scan failed, so that `members()` may lack some and hold some that have gone.
  bool is_out_of_sight() const { return out_of_sight_; }

  // Whether something can change, or has changed, that no event will announce.
  bool is_behind() const { return behind_ || unwatchable_; }

 private:
  bool rescan();

  TrackedTree& tree_;
  Events& events_;
  std::vector<Process> members_;
  std::set<ProcessId> watched_;
  bool behind_ = false;
  bool unwatchable_ = false;
  bool out_of_sight_ = false;
};

}  // namespace contained
