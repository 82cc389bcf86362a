#include "os/posix/non_members.h"

#include <unistd.h>

#include "core/process_list.h"

namespace contained {

bool NonMembers::is_in_other_resource_group(int pid) {
  if (own_group_ == 0) own_group_ = read_resource_group(getpid());
  const uint64_t resource_group = read_resource_group(pid);
  return own_group_ != 0 && resource_group != 0 && resource_group != own_group_;
}

std::optional<Process> NonMembers::recall(ProcessId id, uint32_t version, const Membership& membership) {
  if (const auto known = known_.find(id); known != known_.end()) {
    const auto& [process, verdict] = known->second;
    const bool is_unchanged = process.version == version && membership.sessions.count(process.sid) == 0;
    if (verdict == Case::kBarred || (verdict == Case::kUnmarked && is_unchanged)) return process;
    return std::nullopt;
  }
  const bool is_older = id.start < root_.start;
  if (id == root_ || !(is_older || is_in_other_resource_group(id.pid))) return std::nullopt;
  // All that the rules ask of such a process is that it exists, and which session an older one is in.
  Process outline;
  outline.id = id;
  outline.sid = is_older ? getsid(id.pid) : 0;
  known_[id] = {outline, Case::kBarred};
  return outline;
}

void NonMembers::restore_parent(Process& process) const {
  const auto known = known_.find(process.id);
  if (known != known_.end()) process.parent_start = known->second.process.parent_start;
}

void NonMembers::update(const std::vector<SnapshotEntry>& snapshot, const Membership& membership,
                        const std::function<bool(int pid)>& is_unmarked) {
  const std::set<ProcessId> members = ids_in(membership.members);
  std::map<ProcessId, NonMember> known;
  for (const SnapshotEntry& entry : snapshot) {
    const Process& process = entry.process;
    if (members.count(process.id) > 0) continue;
    if (entry.recalled) {
      known.insert(known_.extract(process.id));
    } else if (process.version != 0) {
      const bool is_settled =
          entry.steady && entry.mark != SnapshotEntry::Mark::kOurs && (process.zombie || is_unmarked(process.id.pid));
      known[process.id] = {process, is_settled ? Case::kUnmarked : Case::kOpen};
    }
  }
  known_ = std::move(known);
}

void NonMembers::reopen() {
  for (auto& [id, non_member] : known_) {
    if (non_member.verdict == Case::kUnmarked) non_member.verdict = Case::kOpen;
  }
}

}  // namespace contained
