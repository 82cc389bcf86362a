// The subreaper: every orphan of the tree becomes our child, so the tree is exactly our descendants.
#include "keeper/backend.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "core/process_list.h"
#include "keeper/linux/descendants.h"
#include "keeper/linux/pid_namespace.h"

namespace contained {
namespace {

// A tree that dies as fast as we reap must not keep us from the shutdown.
constexpr int kMaxReapsPerUpdate = 4096;
constexpr int kMaxFreezePasses = 8;

std::vector<Process> processes_in(const std::vector<Descendant>& descendants) {
  std::vector<Process> processes;
  processes.reserve(descendants.size());
  for (const Descendant& descendant : descendants) processes.push_back(descendant.process);
  return processes;
}

Backstop create_backstop() {
  DescriptorPair pair = create_socket_pair();
  std::vector<Descriptor> ends;
  ends.push_back(std::move(pair.ours));
  ends.push_back(std::move(pair.theirs));
  return Backstop(std::move(ends));
}

// In the root, once it leads its group and before it execs.
void arm(const Backstop& backstop) {
  for (const Descriptor& end : backstop.ends()) {
    check("fcntl F_SETOWN", fcntl(end.get(), F_SETOWN, -getpid()));
    check("fcntl F_SETSIG", fcntl(end.get(), F_SETSIG, SIGKILL));
    check("fcntl O_ASYNC", fcntl(end.get(), F_SETFL, O_ASYNC));
  }
}

class SubreaperBackend : public Backend {
 public:
  explicit SubreaperBackend(const Containment& containment)
      : share_terminal_(containment.share_terminal),
        spare_daemons_(containment.spares_daemons()),
        keep_after_root_(containment.keep_after_root) {
    check("prctl PR_SET_CHILD_SUBREAPER", prctl(PR_SET_CHILD_SUBREAPER, 1));
    if (containment.pid_namespace) {
      during(Phase::kNamespace, [this] { namespace_.emplace(); });
    } else if (!share_terminal_) {
      backstop_ = create_backstop();
    }
  }

  void enter_root() override {
    if (namespace_) during(Phase::kNamespace, PidNamespace::mount_own_proc);
    arm(backstop_);
  }

  void bind_root() override {
    // After the change of user, which would clear it. A keeper that died just before is caught by the ppid.
    check("prctl PR_SET_PDEATHSIG", prctl(PR_SET_PDEATHSIG, SIGKILL));
    if (!namespace_ && getppid() != self_) _exit(kExitWrapperFailed);
  }

  std::optional<ExitStatus> update() override {
    std::optional<ExitStatus> root_status;
    for (int reaped = 0; reaped < kMaxReapsPerUpdate; ++reaped) {
      int status = 0;
      const int pid = waitpid(-1, &status, WNOHANG | __WALL);
      childless_ = pid == -1 && errno == ECHILD;
      if (pid <= 0) break;
      const int cause = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
      if (namespace_ && pid == namespace_->init_pid()) {
        namespace_->on_init_reaped();
        continue;
      }
      if (has_killed_ && cause == SIGKILL) ended_.add(pid);
      if (pid == root_pid_) {
        root_pid_ = 0;
        root_status = {cause == 0 ? WEXITSTATUS(status) : 0, cause};
        if (namespace_ && !keep_after_root_) namespace_->tell_closing();
        if (namespace_) namespace_->release_init();
      }
    }
    return root_status;
  }

  std::vector<Process> members() override { return processes_in(find_members()); }

  std::vector<Process> zombies() override { return zombies_in(processes_in(find_members(true))); }

  std::vector<Process> survivors() override {
    // A zombie below a survivor is only waiting for that one.
    std::vector<Process> left = processes_in(find_members(true));
    std::set<int> pids;
    for (const Process& process : left) pids.insert(process.id.pid);
    const auto is_explained = [&](const Process& process) { return process.zombie && pids.count(process.ppid) > 0; };
    left.erase(std::remove_if(left.begin(), left.end(), is_explained), left.end());
    return left;
  }

  void on_closing() override {
    if (namespace_) namespace_->tell_closing();
  }

  // Only ECHILD proves it, since any listing can miss a process. Spared daemons leave us no such proof.
  bool empty() override {
    if (childless_ || !spares_any()) return childless_;
    const std::vector<int> children = own_children();
    return std::all_of(children.begin(), children.end(), [this](int pid) { return is_spared_child(pid); });
  }

 private:
  void on_adopted(ProcessId root) override {
    root_pid_ = root.pid;
    root_session_ = share_terminal_ ? owner_session_ : root.pid;
  }

  void send(int number, const Choose& choose) override {
    // All are listed before any is signalled, so that what a handler starts in order to clean up is left to work.
    const std::vector<Descendant> found = find_members();
    const std::set<int> due = choose(processes_in(found));
    const auto is_due = [&](int pid) { return due.count(pid) > 0; };
    std::set<int> groups;
    for (const auto& [process, directory] : found) {
      // An unreaped child of ours keeps its group's id from being reused.
      if (process.ppid == self_ && may_signal_group(process.pgid, process.sid)) groups.insert(process.pgid);
    }
    for (const auto& [process, directory] : found) {
      if (!is_due(process.id.pid)) groups.erase(process.pgid);
    }
    for (const int group : groups) {
      if (killpg(group, number) == 0 && number == SIGTERM) killpg(group, SIGCONT);
    }
    for (const Descendant& member : found) {
      if (!is_due(member.process.id.pid)) continue;
      const bool is_grouped = groups.count(member.process.pgid) > 0;
      if (!(is_grouped || member.signal(number)) || number != SIGTERM) continue;
      if (!is_grouped) member.signal(SIGCONT);
      ended_.add(member.process.id.pid);
    }
  }

  void kill_pass(bool is_first) override {
    if (namespace_) {
      for (const Process& member : members()) ended_.add(member.id.pid);
      namespace_->kill_all();
      return;
    }
    // First what needs no descriptor, in case we have run out.
    backstop_.fire();
    if (root_pid_ != 0) ::kill(root_pid_, SIGKILL);
    kill_children();
    // The rest would come to us as their parents die, but not from under a parent that we may not signal.
    if (is_first) return;
    for (const Descendant& member : freeze()) {
      if (member.signal(SIGKILL)) ended_.add(member.process.id.pid);
    }
  }

  std::vector<Descendant> find_members(bool zombies_too = false) const {
    std::vector<Descendant> found = own_descendants(
        [&](const Process& process) { return (zombies_too || !process.zombie) && !is_spared(process); });
    const int init = namespace_ ? namespace_->init_pid() : 0;
    const auto is_init = [init](const Descendant& descendant) { return descendant.process.id.pid == init; };
    found.erase(std::remove_if(found.begin(), found.end(), is_init), found.end());
    return found;
  }

  // Each death makes room for another fork, so a storm of sessions can outrun signals by pid. A stopped process makes
  // none.
  std::vector<Descendant> freeze() const {
    std::set<ProcessId> stopped;
    for (int pass = 1;; ++pass) {
      std::vector<Descendant> found = find_members();
      const size_t before = stopped.size();
      for (const Descendant& member : found) {
        if (stopped.insert(member.process.id).second) member.signal(SIGSTOP);
      }
      if (stopped.size() == before || pass == kMaxFreezePasses) return found;
    }
  }

  bool spares_any() const { return spare_daemons_ || !sparing_.spared().empty(); }

  bool is_spared(const Process& process) const {
    if (process.id.pid == root_pid_) return false;
    return spare_daemons_ ? process.sid != root_session_ : sparing_.covers(process);
  }

  bool is_spared_child(int pid) const { return spares_any() && is_spared(read_child(pid)); }

  // A session that a member created holds only what descends from the root, and so do its groups.
  bool may_signal_group(int group, int session) const {
    return group > 1 && session > 0 && session != owner_session_ && !sparing_.covers_group(group);
  }

  // A group signal is atomic, so it stops a fork storm that signals by pid would chase for ever.
  void kill_children() const {
    const std::vector<int> children = own_children();
    std::set<int> groups;
    // Newest first: of a process that keeps forking and exiting, only the last one is alive.
    for (auto child = children.rbegin(); child != children.rend(); ++child) {
      if (is_spared_child(*child)) continue;
      ::kill(*child, SIGKILL);
      const int session = getsid(*child);
      const int group = getpgid(*child);
      if (may_signal_group(group, session) && groups.insert(group).second) killpg(group, SIGKILL);
    }
  }

  const int self_ = getpid();
  const int owner_session_ = getsid(0);
  const bool share_terminal_;
  const bool spare_daemons_;
  const bool keep_after_root_;
  std::optional<PidNamespace> namespace_;
  int root_pid_ = 0;  // 0 once it is reaped
  int root_session_ = 0;
  bool childless_ = false;
};

}  // namespace

std::unique_ptr<Backend> create_backend(const Containment& containment, const std::string& marker, Events& events) {
  if (containment.tracker_only) return create_tracker_backend(containment, marker, events);
  return std::make_unique<SubreaperBackend>(containment);
}

}  // namespace contained
