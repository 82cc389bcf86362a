// Windows cannot ask a process to finish, so orphans are terminated at once.
#include "core/orphans.h"

#include <algorithm>
#include <memory>

#include "core/shutdown.h"
#include "os/windows/descendants.h"
#include "os/windows/process_handle.h"
#include "os/windows/sparing.h"

namespace contained {
namespace {

Sparing sparing_for(const OrphanedTree& tree) {
  const int session = tree.server.pid == 0 ? -1 : read_root_session(tree.server.pid);
  return Sparing(sparing_rules_for(tree.policy, tree.owner, tree.server, session));
}

// A tree's known members, and what descends from them.
class Followed {
 public:
  explicit Followed(const OrphanedTree& tree) : others_(tree.others) {
    for (const ProcessId member : tree.members) {
      Handle process = open_process(member, PROCESS_TERMINATE);
      if (!process && GetLastError() != ERROR_INVALID_PARAMETER) denied_.push_back(member);
      if (process && !is_console_host(process.get())) members_.add(member, std::move(process));
    }
  }

  std::vector<ProcessId> scan() {
    const std::vector<ProcessId> exited = members_.exited();
    members_.search(nullptr, others_);
    members_.forget(exited);
    return members_.ids();
  }

  // Those that we may not terminate.
  const std::vector<ProcessId>& denied() const { return denied_; }

 private:
  std::vector<ProcessId> others_;
  Descendants members_{{-1, 0}};
  std::vector<ProcessId> denied_;
};

struct Target {
  Followed tree;
  Sparing sparing;
  std::vector<ProcessId> doomed;

  bool find() {
    doomed = judge(sparing, tree.scan());
    return !doomed.empty();
  }

  ShutdownReport report() const {
    ShutdownReport report{"kill", 0, {}, sparing.spared(), tree.denied(), {}};
    report.survivors.insert(report.survivors.end(), doomed.begin(), doomed.end());
    return report;
  }
};

struct Targets : Leftovers {
  std::vector<Target> all;

  bool find() override {
    return std::count_if(all.begin(), all.end(), [](Target& target) { return target.find(); }) > 0;
  }

  void kill() override {
    for (const Target& target : all) std::for_each(target.doomed.begin(), target.doomed.end(), terminate_process);
  }
};

}  // namespace

std::vector<Spared> find_spared(const OrphanedTree& tree) {
  Sparing sparing = sparing_for(tree);
  judge(sparing, tree.members);
  return sparing.spared();
}

std::function<std::vector<Process>()> follow_members(const OrphanedTree& tree) {
  return [followed = std::make_shared<Followed>(tree)] { return read_members(followed->scan()); };
}

std::vector<ShutdownReport> end_orphans(const std::vector<OrphanedTree>& trees, std::optional<int> /*term_grace_ms*/) {
  Targets targets;
  for (const OrphanedTree& tree : trees) targets.all.push_back({Followed(tree), sparing_for(tree), tree.members});
  shut_down(targets, Shutdown(0, 0));
  std::vector<ShutdownReport> reports;
  reports.reserve(trees.size());
  for (const Target& target : targets.all) reports.push_back(target.report());
  return reports;
}

}  // namespace contained
