#include "os/posix/sweep.h"

#include <algorithm>
#include <csignal>

#include <unistd.h>
#include "core/attempt.h"
#include "core/marker.h"
#include "core/process_list.h"
#include "core/shutdown.h"
#include "os/posix/nesting.h"
#include "os/posix/os.h"
#include "os/posix/tracked_tree.h"
#include "os/posix/work.h"

namespace contained {
namespace {

// One scan can miss a child that was forked, by a parent that then exited, while the table was being read.
constexpr int kEmptyScans = 2;
// A process that is dying has no marker left to read, and looks like a doubtful orphan until it has gone.
constexpr int kDyingMs = 200;
constexpr int kDyingIntervalMs = 2;

// Read when the first tree needs it.
using SharedTable = std::optional<ProcessTable>;

class Target {
 public:
  Target(const LostTree& lost, bool leaves_inner_trees)
      : lost_(lost), leaves_inner_trees_(leaves_inner_trees), tree_(lost.rules, lost.marker), sparing_(lost.sparing) {
    // If no scan ever succeeds, the root's pid is reported in place of the members.
    report_.survivors = lost.members.empty() ? std::vector<ProcessId>{{lost.rules.root.pid, 0}} : lost.members;
  }

  // False if nothing is left that we may signal.
  bool find(SharedTable& table) {
    if (!std::exchange(has_scanned_, true)) tree_.start_from(read_living(lost_.members));
    members_ = sparing_.judge(scan(table, false));
    report_.survivors = ids_of(members_);
    return std::any_of(members_.begin(), members_.end(),
                       [&](const Process& member) { return denied_.count(member.id) == 0; });
  }

  const std::vector<Process>& members() const { return members_; }

  void signal(int number) {
    attempt([&] { report_.ended.describe(ids_of(members_)); });
    for (const Process& member : members_) {
      const Delivery delivery = number == SIGTERM ? ask_to_end(member.id) : signal_process(member.id, number);
      if (delivery == Delivery::kDenied) denied_.insert(member.id);
      if (delivery != Delivery::kSent) continue;
      report_.ended.add(member.id.pid);
      report_.ended_by = number == SIGKILL ? "kill" : "term";
    }
  }

  // False if there is none.
  bool find_doubtful(SharedTable& table) {
    const std::vector<Process> all = sparing_.without_spared(scan(table, true));
    report_.doubtful = ids_of(without(pids_in(members_), all));
    return !report_.doubtful.empty();
  }

  ShutdownReport report(int64_t duration_ms) {
    report_.duration_ms = duration_ms;
    report_.spared = sparing_.spared();
    return report_;
  }

 private:
  // An owner's scan can skip what runs in other resource groups than its own. From outside, all of the table has to be
  // read.
  std::vector<Process> scan(SharedTable& table, bool with_doubts) {
    if (lost_.rules.is_tracked_from_outside && !table) table.emplace();
    std::vector<Process> found =
        table ? tree_.scan(*table, with_doubts) : (with_doubts ? tree_.scan_with_doubts() : tree_.scan());
    found = without(with_descendants(pids_in(read_living(lost_.others)), found), found);
    return leaves_inner_trees_ ? without(find_inner_trees(found).pids, found) : found;
  }

  const LostTree& lost_;
  const bool leaves_inner_trees_;
  TrackedTree tree_;
  Sparing sparing_;
  bool has_scanned_ = false;
  std::vector<Process> members_;
  std::set<ProcessId> denied_;
  ShutdownReport report_;
};

class Targets : public Leftovers {
 public:
  Targets(const std::vector<LostTree>& trees, bool leaves_inner_trees) {
    targets_.reserve(trees.size());
    for (const LostTree& lost : trees) targets_.emplace_back(lost, leaves_inner_trees);
  }

  std::vector<ShutdownReport> end(const Shutdown& shutdown) {
    const int64_t began = now_ms();
    shut_down(*this, shutdown);
    for (const int64_t due = now_ms() + kDyingMs; has_doubts() && now_ms() < due;) sleep_ms(kDyingIntervalMs);
    std::vector<ShutdownReport> reports;
    reports.reserve(targets_.size());
    for (Target& target : targets_) reports.push_back(target.report(now_ms() - began));
    return reports;
  }

  bool find() override {
    for (int scan = 0; scan < kEmptyScans; ++scan) {
      if (ask_each(&Target::find)) return true;
    }
    return false;
  }

  bool are_finishing() override {
    std::vector<Process> all;
    for (const Target& target : targets_) all.insert(all.end(), target.members().begin(), target.members().end());
    return probe_.look(all).value_or(Work{}).writes_files;
  }

  void terminate() override {
    for (Target& target : targets_) target.signal(SIGTERM);
  }

  void kill() override {
    for (Target& target : targets_) target.signal(SIGKILL);
  }

 private:
  // True if any of them says yes.
  bool ask_each(bool (Target::*question)(SharedTable&)) {
    SharedTable table;
    bool any = false;
    for (Target& target : targets_) any = (target.*question)(table) || any;
    return any;
  }

  bool has_doubts() {
    bool any = true;
    attempt([&] { any = ask_each(&Target::find_doubtful); });
    return any;
  }

  std::vector<Target> targets_;
  WorkProbe probe_;
};

// The backstop reaches all of the root's group, even members that nothing else proves any more.
void settle_backstop(const LostTree& lost) {
  if (!lost.backstop || lost.backstop->ends().empty()) return;
  Sparing sparing(lost.sparing);
  attempt([&] {
    std::vector<Process> session;
    for (const Process& process : list_processes()) {
      if (process.sid == lost.rules.root.pid && !process.zombie) session.push_back(process);
    }
    sparing.judge(std::move(session));
  });
  sparing.covers_group(lost.rules.root.pid) ? lost.backstop->disarm() : lost.backstop->fire();
}

}  // namespace

ShutdownReport sweep(const LostTree& lost) {
  settle_backstop(lost);
  const std::vector<LostTree> trees{lost};
  return Targets(trees, false).end(Shutdown(0, 0)).front();
}

std::vector<ShutdownReport> end_gracefully(const std::vector<LostTree>& trees, std::optional<int> term_grace_ms) {
  Shutdown shutdown(0, term_grace_ms.value_or(kDefaultGraceMs));
  return Targets(trees, true).end(shutdown.allow_extension(false, !term_grace_ms));
}

std::function<bool(int pid)> stdin_test(int holder, int fd) {
  const uint64_t id = os::read_stream(holder, fd).shared_id();
  return [id](int pid) { return id != 0 && os::read_stream(pid, STDIN_FILENO).shared_id() == id; };
}

SparingRules sparing_rules_for(const Containment& containment, const std::string& marker, int root_stdin,
                               ProcessId root, int owner_session) {
  return {containment.daemons, owner_in(marker), root, containment.share_terminal ? owner_session : root.pid,
          stdin_test(getpid(), root_stdin)};
}

}  // namespace contained
