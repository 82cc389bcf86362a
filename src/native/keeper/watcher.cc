#include "keeper/watcher.h"

#include <algorithm>
#include <ctime>
#include <map>

#include "core/attempt.h"
#include "core/clock.h"
#include "core/orphans.h"
#include "core/process_list.h"

namespace contained {
namespace {

// Long enough for a client to restart and connect again.
constexpr int kUnusedMs = 10'000;
constexpr int kLookIntervalMs = 1000;
// On a crowded machine it looks less often, so that it takes at most a fiftieth of a core.
constexpr int kRestPerWork = 49;
// A sandbox that hides the process table must not keep the watcher for ever.
constexpr int kMostFailedLooks = 60;

// The tree's marker is of no use here: a job that the user starts from a spared window carries it too. So only descent
// from the daemons counts, and their sessions.
OrphanedTree tree_of(const std::vector<ProcessId>& daemons, const WatchOrder& order) {
  OrphanedTree tree;
  tree.members = daemons;
  tree.policy = order.policy;
  tree.owner = order.owner;
  return tree;
}

class Watcher {
 public:
  explicit Watcher(const WatchOrder& order) : order_(order), scan_(follow_members(tree_of(order.daemons, order))) {}

  // False once all that is left is spared for good.
  bool look() {
    SparingRules rules;
    rules.policy = order_.policy;
    rules.owner = order_.owner;
    Sparing sparing(rules);
    const std::vector<Process> unused = sparing.judge(scan_());
    std::map<ProcessId, int64_t> unused_since;
    std::set<int> due;
    for (const Process& process : unused) {
      const int64_t since = unused_since_.try_emplace(process.id, now_ms()).first->second;
      unused_since[process.id] = since;
      if (now_ms() - since >= kUnusedMs && given_up_.count(process.id) == 0) due.insert(process.id.pid);
    }
    unused_since_ = std::move(unused_since);
    if (!due.empty()) end(ids_of(only(due, unused)));
    const auto is_watched = [&](const Process& process) { return given_up_.count(process.id) == 0; };
    return !in_use_among(sparing.spared()).empty() || std::any_of(unused.begin(), unused.end(), is_watched);
  }

 private:
  void end(const std::vector<ProcessId>& daemons) {
    const ShutdownReport report = end_orphans({tree_of(daemons, order_)}, order_.term_grace_ms).front();
    // What a shutdown left, and did not spare, it will leave again.
    std::set<ProcessId> left = ids_in(read_living(daemons));
    for (const Spared& spared : report.spared) left.erase(spared.process.id);
    given_up_.merge(left);
  }

  const WatchOrder& order_;
  const std::function<std::vector<Process>()> scan_;
  std::map<ProcessId, int64_t> unused_since_;
  std::set<ProcessId> given_up_;
};

}  // namespace

void watch_daemons(const WatchOrder& order) {
  Watcher watcher(order);
  for (int failed_looks = 0; failed_looks < kMostFailedLooks;) {
    const std::clock_t began = std::clock();
    bool any_left = true;
    failed_looks = attempt([&] { any_left = watcher.look(); }) ? 0 : failed_looks + 1;
    if (!any_left) return;
    const auto work_ms = static_cast<int>(cpu_ms_since(began));
    sleep_ms(std::clamp(kRestPerWork * work_ms, kLookIntervalMs, kUnusedMs / 2));
  }
}

}  // namespace contained
