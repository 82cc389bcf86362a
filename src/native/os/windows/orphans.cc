// Windows cannot ask a process to finish, so orphans are terminated at once.
#include "core/orphans.h"

#include <algorithm>

#include "core/process_list.h"
#include "core/shutdown.h"
#include "os/windows/descendants.h"
#include "os/windows/process_handle.h"

namespace contained {
namespace {

class Target {
 public:
  explicit Target(const OrphanedTree& tree) : others_(tree.others), members_(tree.members.front()) {
    for (const ProcessId member : tree.members) {
      Handle process = open_process(member, PROCESS_TERMINATE);
      if (!process && GetLastError() != ERROR_INVALID_PARAMETER) denied_.push_back(member);
      if (process && !is_console_host(process.get())) members_.add(member, std::move(process));
    }
    top_ = open_process(tree.members.front());
  }

  bool find() {
    const std::vector<ProcessId> exited = members_.exited();
    if (top_) members_.search(nullptr, others_);
    members_.forget(exited);
    return !members_.held().empty();
  }

  void kill() const { members_.terminate(); }

  ShutdownReport report() const {
    ShutdownReport report;
    report.ended_by = "kill";
    report.survivors = denied_;
    for (const auto& [id, process] : members_.held()) report.survivors.push_back(id);
    return report;
  }

 private:
  std::vector<ProcessId> others_;
  Descendants members_;
  Handle top_;  // keeps its pid from passing on, while we look for its children
  std::vector<ProcessId> denied_;
};

struct Targets : Leftovers {
  std::vector<Target> all;

  bool find() override {
    return std::count_if(all.begin(), all.end(), [](Target& target) { return target.find(); }) > 0;
  }

  void kill() override {
    for (const Target& target : all) target.kill();
  }
};

}  // namespace

std::vector<ShutdownReport> end_orphans(const std::vector<OrphanedTree>& trees, std::optional<int> /*term_grace_ms*/) {
  Targets targets;
  for (const OrphanedTree& tree : trees) targets.all.emplace_back(tree);
  shut_down(targets, Shutdown(0, 0));
  std::vector<ShutdownReport> reports;
  reports.reserve(trees.size());
  for (const Target& target : targets.all) reports.push_back(target.report());
  return reports;
}

}  // namespace contained
