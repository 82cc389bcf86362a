#include "core/tracker.h"

#include <map>

#include "core/process_list.h"

namespace contained {
namespace {

// What the members found so far prove about other processes.
class Evidence {
 public:
  Evidence(const TrackerRules& rules, const Membership& before, const std::vector<SnapshotEntry>& snapshot)
      : rules_(rules), known_{rules.root} {
    for (const Process& member : before.earlier) remember(member);
    for (const Process& member : before.members) {
      remember(member);
      if (before.sessions.count(member.sid) > 0) led_sessions_[member.id] = member.sid;
    }
    if (rules.root.pid != 0) starts_.insert(rules.root.start);
    for (const SnapshotEntry& entry : snapshot) {
      const Process& process = entry.process;
      if (process.id.start < rules.root.start) older_sessions_.insert(process.sid);
      if (!process.zombie) live_pids_.insert(process.id.pid);
    }
  }

  bool proves(const SnapshotEntry& entry) const {
    const Process& process = entry.process;
    if (process.id == rules_.root) return true;
    if (!is_eligible(process)) return false;
    if (known_.count(process.id) > 0) return true;
    if (is_root_session(process.sid) && rules_.root_is_pinned) return true;
    if (process.parent_start != 0 && starts_.count(process.parent_start) > 0) return true;
    if (process.parent_version != 0 && versions_.count(process.parent_version) > 0) return true;
    // Whatever is steady held at one instant between the passes, when a pid or a session id could mean only one thing.
    if (!entry.steady) return false;
    // A debugger on macOS becomes the ppid of what it attaches to, so that counts only where nothing better is known.
    if (process.parent_start == 0 && parents_.count(process.ppid) > 0) return true;
    if (sessions_.count(process.sid) > 0) return true;
    // An environment is copied, so the marker counts only on a process that could be an orphan of this tree.
    return entry.mark == SnapshotEntry::Mark::kOurs && entry.in_resource_group && could_be_orphan(entry);
  }

  bool leaves_doubt(const SnapshotEntry& entry) const {
    const bool hinted = entry.mark == SnapshotEntry::Mark::kOurs ||
                        (entry.mark == SnapshotEntry::Mark::kNone && entry.in_resource_group);
    return hinted && is_eligible(entry.process) && could_be_orphan(entry);
  }

  void add(const SnapshotEntry& member) {
    const Process& process = member.process;
    remember(process);
    if (!member.steady) return;
    parents_.insert(process.id.pid);
    if (was_led_by_member(process)) sessions_.insert(process.sid);
  }

  const std::set<int>& sessions() const { return sessions_; }

 private:
  void remember(const Process& member) {
    known_.insert(member.id);
    starts_.insert(member.id.start);
    versions_.insert(member.version);
  }

  bool is_eligible(const Process& process) const {
    return process.id.pid > 1 && process.id.start >= rules_.root.start &&
           (!rules_.spare_daemons || process.sid == rules_.root_session);
  }

  bool could_be_own(int session) const { return session > 1 && session != rules_.owner_session; }

  bool is_root_session(int session) const { return rules_.session_is_own && session == rules_.root_session; }

  bool was_led_by_member(const Process& member) const {
    if (!could_be_own(member.sid)) return false;
    const auto earlier = led_sessions_.find(member.id);
    return member.sid == member.id.pid || is_root_session(member.sid) ||
           (earlier != led_sessions_.end() && earlier->second == member.sid);
  }

  // A member is in the root's session, or in one that a member made. If its leader lives, that decides for the rest.
  // A pid is not reused while a session has it for an id, so whoever has that pid is the leader.
  bool could_be_orphan(const SnapshotEntry& entry) const {
    const Process& process = entry.process;
    if (!entry.adopted) return false;
    if (process.sid == rules_.root_session) return true;
    return could_be_own(process.sid) && older_sessions_.count(process.sid) == 0 &&
           (process.sid == process.id.pid || live_pids_.count(process.sid) == 0);
  }

  const TrackerRules& rules_;
  std::set<ProcessId> known_;
  std::map<ProcessId, int> led_sessions_;
  std::set<int> older_sessions_;
  std::set<int> live_pids_;
  std::set<uint64_t> starts_;
  std::set<uint32_t> versions_;
  std::set<int> parents_;
  std::set<int> sessions_;
};

}  // namespace

Membership track(const TrackerRules& rules, const Membership& before, const std::vector<SnapshotEntry>& snapshot) {
  Evidence evidence(rules, before, snapshot);
  Membership after;
  after.earlier = before.members;
  std::vector<bool> claimed(snapshot.size());
  for (bool grew = true; grew;) {
    grew = false;
    for (size_t i = 0; i < snapshot.size(); ++i) {
      if (claimed[i] || !evidence.proves(snapshot[i])) continue;
      claimed[i] = grew = true;
      evidence.add(snapshot[i]);
      after.members.push_back(snapshot[i].process);
    }
  }
  after.sessions = evidence.sessions();

  std::vector<Process> rest;
  std::set<int> doubted;
  for (size_t i = 0; i < snapshot.size(); ++i) {
    if (claimed[i] || snapshot[i].process.zombie) continue;
    rest.push_back(snapshot[i].process);
    if (evidence.leaves_doubt(snapshot[i])) doubted.insert(snapshot[i].process.id.pid);
  }
  for (size_t known = 0; doubted.size() > known;) {
    known = doubted.size();
    for (const Process& process : rest) {
      if (doubted.count(process.ppid) > 0 || doubted.count(process.sid) > 0) doubted.insert(process.id.pid);
    }
  }
  after.doubtful = only(doubted, rest);
  return after;
}

}  // namespace contained
