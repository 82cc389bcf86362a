#include "os/posix/tracked_tree.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/process_list.h"
#include "core/programs.h"
#include "os/posix/adopter.h"
#include "os/posix/os.h"

namespace contained {

TrackerRules rules_for(const Containment& containment, ProcessId root, int owner_session) {
  TrackerRules rules;
  rules.root = root;
  rules.owner_session = owner_session;
  rules.session_is_own = !containment.share_terminal;
  rules.root_session = rules.session_is_own ? root.pid : owner_session;
  rules.spare_daemons = containment.spares_daemons();
  return rules;
}

TrackerRules rules_without_root(uint64_t start) {
  TrackerRules rules;
  rules.root.start = start;
  rules.root_session = -1;
  rules.is_tracked_from_outside = true;
  return rules;
}

bool is_adopted_anywhere(const Process& process, const std::optional<ProcessId>& adopter) {
  if (process.ppid == 1 || (adopter && process.ppid == adopter->pid)) return true;
  const auto parent = read_process(process.ppid);
  return parent && is_init(*parent) && read_resource_group(process.ppid) != read_resource_group(process.id.pid);
}

std::string_view TrackedTree::marker_prefix() const {
  return std::string_view(marker_).substr(0, marker_.find('=') + 1);
}

std::vector<Process> TrackedTree::scan_own_table(bool with_doubts) {
  if (with_doubts) non_members_.reopen();
  const std::set<ProcessId> known = ids_in(membership_.members);
  std::vector<SnapshotEntry> recalled;
  ProcessTable table([&](ProcessId id, uint32_t version) {
    auto non_member = known.count(id) == 0 ? non_members_.recall(id, version, membership_) : std::nullopt;
    if (non_member) recalled.emplace_back(SnapshotEntry{std::move(*non_member)}).recalled = true;
    return non_member.has_value();
  });
  return look(table, std::move(recalled), with_doubts);
}

void TrackedTree::add_entries(ProcessTable& table, std::vector<SnapshotEntry>& snapshot) const {
  for (const Process& process : table.processes()) {
    non_members_.restore_parent(snapshot.emplace_back(SnapshotEntry{process}).process);
  }
  // Parents first, so that one round of the tracker's rules finds nearly everything.
  std::stable_sort(snapshot.begin(), snapshot.end(), [](const SnapshotEntry& a, const SnapshotEntry& b) {
    return a.process.id.start < b.process.id.start;
  });
  const std::set<ProcessId> known = ids_in(membership_.members);
  for (SnapshotEntry& entry : snapshot) {
    const ProcessId id = entry.process.id;
    if (entry.recalled || id.start < rules_.root.start) continue;
    if (known.count(id) == 0 && !marker_.empty()) {
      const std::string& marker = table.marker_of(id.pid, marker_prefix());
      if (!marker.empty()) entry.mark = marker == marker_ ? SnapshotEntry::Mark::kOurs : SnapshotEntry::Mark::kAnothers;
    }
    entry.steady = table.is_steady(entry.process);
  }
}

void TrackedTree::note_adoptions(std::vector<SnapshotEntry>& snapshot) {
  // Whether adoption proves anything without resource groups is for find_adopter() to say.
  const uint64_t root_group = rules_.resource_group != 0 ? rules_.resource_group : read_resource_group(getpid());
  if (!adopter_ || root_group == 0 || (adopter_->pid != 1 && read_living({*adopter_}).empty()))
    adopter_ = find_adopter();
  if (!adopter_ && !(rules_.is_tracked_from_outside && root_group != 0)) return;
  const auto is_adopted = [&](const Process& process) {
    if (rules_.is_tracked_from_outside) return is_adopted_anywhere(process, adopter_);
    return adopter_ && process.ppid == adopter_->pid;
  };
  const auto is_in_root_group = [&](int pid) {
    return read_resource_group(pid) == root_group && (tag_ == 0 || os::has_tag(pid, tag_));
  };
  for (SnapshotEntry& entry : snapshot) {
    entry.adopted = entry.steady && is_adopted(entry.process);
    entry.in_resource_group = entry.adopted && is_in_root_group(entry.process.id.pid) && is_still(entry.process);
  }
}

std::vector<Process> TrackedTree::look(ProcessTable& table, std::vector<SnapshotEntry> snapshot, bool with_doubts) {
  add_entries(table, snapshot);
  Membership found = track(rules_, membership_, snapshot);
  // Finding the adopter takes two forks, so it waits until something depends on it.
  const std::set<ProcessId> proven = ids_in(found.members);
  const auto is_open_case = [&](const SnapshotEntry& entry) {
    return entry.mark == SnapshotEntry::Mark::kOurs && proven.count(entry.process.id) == 0;
  };
  if (with_doubts || std::any_of(snapshot.begin(), snapshot.end(), is_open_case)) {
    note_adoptions(snapshot);
    found = track(rules_, membership_, snapshot);
  }
  membership_ = std::move(found);
  // In the middle of an exec nothing can be read, and the marker would seem to be missing.
  non_members_.update(snapshot, membership_, [&](int pid) {
    return !read_arguments(pid).empty() && (marker_.empty() || read_marker(pid, marker_prefix()) != marker_);
  });

  std::vector<Process> alive = with_doubts ? membership_.doubtful : std::vector<Process>();
  std::copy_if(membership_.members.begin(), membership_.members.end(), std::back_inserter(alive),
               [](const Process& member) { return !member.zombie; });
  return without({getpid()}, std::move(alive));
}

Delivery ask_to_end(ProcessId process) {
  const Delivery delivery = signal_process(process, SIGTERM);
  if (delivery == Delivery::kSent) signal_process(process, SIGCONT);
  return delivery;
}

}  // namespace contained
