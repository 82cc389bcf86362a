#include "os/posix/followed_tree.h"

#include "core/attempt.h"
#include "core/process_list.h"

namespace contained {
namespace {

// A tree that never stops forking must not keep its holder from other work.
constexpr int kMostScans = 4;

}  // namespace

void FollowedTree::catch_up() {
  // A new member may have forked before we began to watch it.
  int scans = 0;
  do {
    behind_ = rescan();
  } while (behind_ && !out_of_sight_ && ++scans < kMostScans);
}

const std::vector<Process>& FollowedTree::scan() {
  behind_ = rescan() || behind_;
  return members_;
}

// True if another scan is due without an event: this one failed, a member is new, or one is exiting and will raise
// none.
bool FollowedTree::rescan() {
  out_of_sight_ = !attempt([&] { members_ = tree_.scan(); });
  bool due = out_of_sight_;
  for (const Process& member : members_) {
    due = due || member.exiting;
    if (watched_.count(member.id) > 0) continue;
    due = true;
    if (!events_.watch_activity(member.id.pid)) unwatchable_ = true;
  }
  watched_ = ids_in(members_);
  return due;
}

}  // namespace contained
