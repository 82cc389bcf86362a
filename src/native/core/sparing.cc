#include "core/sparing.h"

#include <algorithm>

#include "core/connections.h"
#include "core/fields.h"
#include "core/parallel.h"
#include "core/process_list.h"
#include "core/programs.h"
#include "core/windows_evidence.h"

namespace contained {
namespace {

// A member that is not the server, and what it shows by itself.
struct Candidate {
  Process process;
  bool asks = false;
  // Most members of a big tree have only their stdio open, and so neither a window nor a listener.
  bool has_more_open = false;
  std::string display{};
  int multiplexer = 0;
  bool is_on_display = false;
};

Candidate examine(const Process& member) {
  constexpr size_t kStdioDescriptors = 3;
  const std::vector<std::string> environment = read_environment(member.id.pid);
  return {member, asks_to_be_spared(environment), count_descriptors(member.id.pid) > kStdioDescriptors,
          std::string(variable_in(environment, "DISPLAY")), multiplexer_in(environment)};
}

// The pids of automated browsers on the display, and of their descendants, which are often on it too.
std::set<int> find_automated(const std::vector<Candidate>& candidates, const std::vector<Process>& members) {
  std::set<int> automated;
  for (const Candidate& one : candidates) {
    if (one.is_on_display && is_automated_browser(one.process)) automated.insert(one.process.id.pid);
  }
  return with_descendants(std::move(automated), members);
}

// The spared process that an orphan was started by, where that still shows. A job that detached itself in a tmux pane
// names the tmux server. A browser's crash handler shares a socket pair with the browser.
const Spared* find_starter(const Candidate& orphan, const std::vector<Spared>& spared, Connections& connections) {
  const Process& process = orphan.process;
  const std::set<int> partners = connections.partners_of(process.id.pid);
  const auto starter = std::find_if(spared.begin(), spared.end(), [&](const Spared& other) {
    const ProcessId id = other.process.id;
    const bool is_older = id.start <= process.id.start && other.process.ppid != process.id.pid;
    return is_older && (id.pid == orphan.multiplexer || partners.count(id.pid) > 0);
  });
  return starter == spared.end() ? nullptr : &*starter;
}

}  // namespace

bool Sparing::is_server(const Process& member) const {
  if (member.id == rules_.root) return true;
  return member.sid == rules_.root_session && rules_.has_roots_stdin && rules_.has_roots_stdin(member.id.pid);
}

void Sparing::add(const Process& member, SpareReason reason, int starter) {
  if (!reasons_.emplace(member.id, reason).second) return;
  spared_.push_back({member, reason, starter});
  groups_.insert(member.pgid);
  if (member.sid == member.id.pid) sessions_.emplace(member.sid, reason);
}

bool Sparing::covers(const Process& process) const {
  return reasons_.count(process.id) > 0 || sessions_.count(process.sid) > 0;
}

std::vector<Process> Sparing::without_spared(std::vector<Process> members) {
  if (spared_.empty()) return members;
  std::map<int, SpareReason> by_pid;
  for (bool grew = true; grew;) {
    grew = false;
    for (const Process& member : members) {
      if (by_pid.count(member.id.pid) > 0) continue;
      if (const auto parent = by_pid.find(member.ppid); parent != by_pid.end()) add(member, parent->second);
      if (const auto session = sessions_.find(member.sid); session != sessions_.end()) add(member, session->second);
      const auto own = reasons_.find(member.id);
      if (own != reasons_.end()) grew = by_pid.emplace(member.id.pid, own->second).second;
    }
  }
  const auto is_spared = [&](const Process& member) { return by_pid.count(member.id.pid) > 0; };
  members.erase(std::remove_if(members.begin(), members.end(), is_spared), members.end());
  return members;
}

std::vector<Process> Sparing::judge(std::vector<Process> members) {
  if (rules_.policy.mode != Daemons::kAuto) return members;
  Connections connections(members, rules_.owner);
  std::vector<Process> doomed = without_spared(members);
  std::vector<std::optional<Candidate>> examined(doomed.size());
  read_in_parallel(doomed.size(), [&](size_t i) {
    if (!is_server(doomed[i])) examined[i] = examine(doomed[i]);
  });
  std::vector<Candidate> candidates;
  for (std::optional<Candidate>& one : examined) {
    if (one) candidates.push_back(std::move(*one));
  }
  if (candidates.empty()) return doomed;

  const std::set<int> window_owners = find_window_owners();
  for (Candidate& one : candidates) {
    const int pid = one.process.id.pid;
    one.is_on_display =
        window_owners.count(pid) > 0 || (one.has_more_open && connections.is_on_outside_display(pid, one.display));
  }

  const std::set<int> automated = find_automated(candidates, members);
  for (const Candidate& candidate : candidates) {
    const Process& process = candidate.process;
    const bool listens = candidate.has_more_open && connections.listens(process.id.pid);
    if (holds_users_work(process, listens) || is_named(process, rules_.policy.names)) {
      add(process, SpareReason::kName);
    } else if (candidate.asks && !rules_.policy.root_asked) {
      add(process, SpareReason::kAsked);
    } else if (candidate.is_on_display && automated.count(process.id.pid) == 0) {
      add(process, SpareReason::kWindow);
    }
  }

  const auto may_be_daemon = [&](const Process& process) {
    return !covers(process) && process.sid != rules_.root_session;
  };
  std::set<int> daemons;
  for (const Process& process : without_spared(members)) {
    if (may_be_daemon(process)) daemons.insert(process.id.pid);
  }
  connections.add_pipe_clients(find_pipe_clients(daemons));

  // Whatever is spared becomes an outside client to the rest, so this goes on until a round spares nothing more.
  for (size_t known = SIZE_MAX; known != spared_.size();) {
    doomed = without_spared(members);
    known = spared_.size();
    const std::set<int> doomed_pids = pids_in(doomed);
    for (const Candidate& candidate : candidates) {
      const Process& process = candidate.process;
      if (!may_be_daemon(process)) continue;
      if (const Spared* starter = known == 0 ? nullptr : find_starter(candidate, spared_, connections)) {
        add(process, starter->reason, starter->process.id.pid);
      } else if (connections.has_outside_client(process.id.pid, doomed_pids)) {
        add(process, SpareReason::kInUse);
      }
    }
  }
  return doomed;
}

std::vector<ProcessId> in_use_among(const std::vector<Spared>& spared) {
  std::vector<ProcessId> daemons;
  for (const Spared& one : spared) {
    if (one.reason == SpareReason::kInUse) daemons.push_back(one.process.id);
  }
  return daemons;
}

}  // namespace contained
