// The life of a process.
#include "model/xnu.h"

#include <cerrno>
#include <csignal>

namespace contained {

Xnu xnu;

namespace {

// Far beyond any shutdown.
constexpr int64_t kEndOfTimeMs = 600'000;

}  // namespace

void Xnu::boot(const Switches& chosen, unsigned seed) {
  *this = {};
  switches = chosen;
  random.seed(seed);
  Proc& launchd = table[1];
  launchd.id = {1, next_uniqueid_++};
  launchd.idversion = next_idversion_++;
  launchd.sid = launchd.pgid = 1;
  launchd.lasting = true;
}

// forkproc: the next pid that names no process, group or session, and both counters. pinsertchild: the parent's id.
Proc* Xnu::fork(const Proc& parent) {
  if (parent.exiting) return nullptr;
  // Before macOS 14.2 nothing binds a signal to the process that the call before has named. That limit has a scene of
  // its own, so histories leave it out.
  std::vector<bool> taken(pid_count);
  const auto take = [&taken](int pid) {
    if (pid >= kFirstPid) taken.at(pid - kFirstPid) = true;
  };
  if (switches.macos < 14.2) take(last_named);
  for (const auto& [pid, other] : table) {
    for (const int name : {pid, other.pgid, other.sid}) take(name);
  }
  for (int tries = 0; tries < pid_count; ++tries) {
    const int pid = kFirstPid + (last_pid_++ % pid_count);
    if (taken[pid - kFirstPid]) continue;
    Proc& child = table[pid] = parent;
    child.id = {pid, next_uniqueid_++};
    child.idversion = next_idversion_++;
    child.ppid = parent.id.pid;
    child.puniqueid = parent.id.start;
    child.orig_ppidversion = parent.idversion;
    child.oppid = 0;
    child.execing = child.was_listed = child.was_described = false;
    raise(EVFILT_PROC, parent.id.pid, NOTE_FORK);  // fork1
    return &child;
  }
  return nullptr;
}

// posix_spawn: launchd names a coalition for each job. Any other child gets its parent's, in cloneproc.
void Xnu::launch(Proc& job) {
  job.resource_group = next_coalition_++;
  job.marked = job.marked && switches.apps;
  exec(job);
}

// setsid_internal: refused where a group has the caller's pid.
void Xnu::setsid(Proc& process) {
  const int pid = process.id.pid;
  if (count([pid](const Proc& other) { return other.pgid == pid; }) == 0) process.sid = process.pgid = pid;
}

void Xnu::exec(Proc& process) {
  if (process.exiting) return;
  process.idversion = next_idversion_++;  // exec_handle_sugid
  // pinsertchild: from xnu-8792, exec makes a new proc, and enters it below whoever is the parent now.
  if (switches.macos >= 13) process.puniqueid = table.at(process.ppid).id.start;
  raise(EVFILT_PROC, process.id.pid, NOTE_EXEC);  // __mac_execve
}

// proc_exit, which raises NOTE_EXIT before the process is a zombie. Called again, it makes it one.
void Xnu::exit(Proc& process) {
  const int pid = process.id.pid;
  if (std::exchange(process.exiting, true)) {
    process.zombie = true;
    if (process.ppid == self) raise(EVFILT_SIGNAL, SIGCHLD, 1);
    return;
  }
  process.marked = false;
  process.files.clear();
  for (auto& [other_pid, child] : table) {
    if (child.ppid != pid) continue;
    const bool was_traced = child.oppid != 0;
    was_traced ? detach(child) : void(child.ppid = 1);
    if (was_traced && !child.exiting) exit(child);
  }
  on_orphans();
  raise(EVFILT_PROC, pid, NOTE_EXIT, &process);
}

// ptrace, PT_ATTACHEXC: the debugger becomes the parent. An ancestor, which would make a ring, is left out.
void Xnu::attach(Proc& debugger, Proc& target) {
  if (debugger.exiting || target.exiting || target.oppid != 0 || target.uid != debugger.uid) return;
  for (const Proc* above = &debugger; above->id.pid != 1; above = &table.at(above->ppid)) {
    if (above == &target) return;
  }
  target.oppid = std::exchange(target.ppid, debugger.id.pid);
}

// ptrace, PT_DETACH. The real parent is known by its pid alone, and launchd takes over if no process has that.
void Xnu::detach(Proc& target) {
  // Once a member that debugs an outsider has let that exec and go, the kernel says that the member forked it.
  const Proc& debugger = table.at(target.ppid);
  const bool is_misleading = debugger.member && !target.member && target.puniqueid == debugger.id.start;
  if (is_misleading && !target.was_described) misnamed.insert(target.id);
  const Proc* parent = find(std::exchange(target.oppid, 0));
  target.ppid = parent != nullptr && parent->id.start < target.id.start ? parent->id.pid : 1;
}

// What a process may do beyond the acts of every history.
void Xnu::meddle(Proc& process) {
  const int action = below(7);
  if (action == 0) {
    // The keeper learns how its root ended as its parent.
    if (Proc& debugger = anyone(); !debugger.apart && process.ppid != self) attach(debugger, process);
  } else if (action == 1) {
    if (process.oppid != 0) detach(process);
  } else if (action == 2) {
    process.ignores_term = true;
  } else if (action == 3) {
    process.pgid = process.id.pid;
  } else if (action == 4) {
    if (process.ppid != self && below(3) == 0) process.uid = 0;
  } else {
    process.restricted = action == 5;
    exec(process);
    process.execing = below(2) == 0;
  }
}

// psignal
void Xnu::deliver(Proc& target, int signal) {
  signals_sent.emplace_back(target.id, signal);
  if (target.exiting || !(signal == SIGKILL || (signal == SIGTERM && !target.ignores_term))) return;
  target.killed_by = signal;
  exit(target);
}

bool Xnu::allows(const std::string& call) {
  drift();
  last_named = 0;
  if (++calls <= denied_from_call || switches.denied.count(call) == 0) return true;
  errno = EPERM;
  return false;
}

// proc_find, which misses a process that has begun to exit.
Proc* Xnu::find(int pid) {
  Proc* process = find_with_zombies(pid);
  return process != nullptr && !process->exiting ? process : nullptr;
}

// proc_find, then proc_find_zombref.
Proc* Xnu::find_with_zombies(int pid) {
  const auto entry = table.find(pid);
  return entry == table.end() ? nullptr : &entry->second;
}

// cansignal
bool Xnu::may_signal(const Proc& target) { return target.uid == table.at(self).uid; }

bool Xnu::is_open(uint64_t file_id) const {
  return count([file_id](const Proc& process) {
           return std::any_of(process.files.begin(), process.files.end(),
                              [file_id](const auto& entry) { return entry.second.id == file_id; });
         }) > 0;
}

bool Xnu::step() {
  if (++clock_ms > kEndOfTimeMs) throw Stuck{};
  bool has_changed = false;
  for (auto& [pid, process] : table) {
    process.execing = false;
    if (!process.exiting || process.zombie) continue;
    exit(process);
    has_changed = true;
  }
  if (has_changed || script.empty()) return has_changed;
  const auto next = std::move(script.front());
  script.pop_front();
  next();
  return true;
}

void Xnu::pass_time(int64_t ms) {
  const int64_t due = clock_ms + ms;
  while (clock_ms < due && step()) {
  }
  clock_ms = std::max(clock_ms, due);
}

}  // namespace contained
