// Seeded histories of a process table, with so few pids that they are reused all the time, and with the table changing
// between any two reads. A Kernel gives each act its effect: histories.cc has Linux's, and test/darwin has xnu's.
//
// Outsiders get the marker too: from a process manager, from the harness in its own session, and from the adopter in
// another resource group. Where the root has a tag, that is every kind. Elsewhere one is left out, which no process
// table tells from a member: see forget_what_cannot_be_told(). One more is excused, with its descendants: see
// `misnamed`.
#pragma once

#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <string>
#include <utility>

#include "os/posix/tracked_tree.h"

namespace contained {

// Beyond any real pid.
inline constexpr int kFirstPid = 10000000;
inline constexpr int kPids = 30;
inline constexpr const char* kMarker = "MARKER=tree";

struct Simulated {
  ProcessId id;
  int ppid = 0;
  int sid = 0;
  bool zombie = false;
  bool member = false;
  bool marked = false;
  bool lasting = false;  // it never exits, and never leaves its session
  bool apart = false;    // the history leaves it alone
  uint64_t resource_group = 1;
};

// What every Kernel has. Each adds fork(), launch(), setsid(), exec(), exit() and meddle().
template <typename Entry>
struct Table {
  std::map<int, Entry> table;
  std::mt19937 random;
  std::function<void()> drift = [] {};       // called before each read
  std::function<void()> on_orphans = [] {};  // to call after an exit that may be no act of the history
  int adopter = 1;
  uint64_t tag = 0;
  std::set<ProcessId> misnamed;  // outsiders that the kernel says a member forked, and never said otherwise of

  int below(size_t limit) { return static_cast<int>(random() % limit); }
  Entry& anyone() { return std::next(table.begin(), below(table.size()))->second; }

  long count(const std::function<bool(const Entry&)>& test) const {
    return std::count_if(table.begin(), table.end(), [&](const auto& entry) { return test(entry.second); });
  }
  long count_live_members() const {
    return count([](const Entry& entry) { return entry.member && !entry.zombie; });
  }
};

// Named counts, for a test to read as JSON.
struct Totals : std::map<std::string, long> {
  void print() const {
    const char* separator = "{";
    for (const auto& [name, total] : *this)
      std::printf(R"(%s"%s": %ld)", std::exchange(separator, ", "), name.c_str(), total);
    std::puts("}");
  }
};

template <typename Kernel>
class History {
 public:
  using Entry = typename decltype(Kernel::table)::mapped_type;

  // The kernel has an init, and nothing else yet.
  History(Kernel& kernel, bool with_subreaper) : kernel_(kernel) {
    const Entry& adopter = with_subreaper ? start_leader(kernel.table.at(1)) : kernel.table.at(1);
    kernel.adopter = adopter.id.pid;
    start_leader(adopter);  // a process manager
    harness = &start_leader(adopter);
    kernel.drift = [this] { change(kernel_.below(churn + 1)); };
    kernel.on_orphans = [this] { forget_what_cannot_be_told(); };
  }
  ~History() {
    kernel_.drift = kernel_.on_orphans = [] {};
  }

  Entry& fork_surely(const Entry& parent) {
    for (;;) {
      if (Entry* child = fork(parent)) return *child;
    }
  }

  void take_for_root(Entry& root, bool is_pinned) {
    root.member = root.marked = true;
    members_.insert(root.id);
    root_session_ = root.sid;
    if (is_pinned) pinned_ = root.id;
  }

  void change(int times) {
    for (; times > 0 && changes_left > 0; --times, --changes_left) {
      act();
      forget_what_cannot_be_told();
    }
  }

  // An outsider with the marker that is adopted, in the root's resource group, and in a session that a member could be
  // in.
  void forget_what_cannot_be_told() {
    if (kernel_.tag != 0) return;
    for (auto& [pid, entry] : kernel_.table) {
      const auto leader = kernel_.table.find(entry.sid);
      const bool stands_apart = entry.sid != root_session_ && leader != kernel_.table.end() && leader->second.lasting;
      if (!entry.member && entry.ppid == kernel_.adopter && entry.resource_group == 1 && !stands_apart)
        entry.marked = false;
    }
  }

  bool must_be_spared(ProcessId id) const { return members_.count(id) == 0 && !descends_from_misnamed(id); }

  // Starts a root below the harness, and scans its tree 40 times.
  TrackerRules run_tracker(Totals& totals) {
    const TrackerRules rules = start_root();
    // A prompt tracker scans after every change, as fork events have it do, and must then miss nothing.
    const bool prompt = kernel_.below(4) == 0 && !rules.spare_daemons;
    churn = prompt ? 0 : kernel_.below(4);
    TrackedTree tree(rules, kMarker, kernel_.tag);
    std::set<int> walked{rules.root.pid};
    for (int round = 0; round < 40; ++round) {
      change(prompt ? 1 : kernel_.below(30));
      const std::vector<Process> claimed = tree.scan();
      const auto claims = static_cast<long>(claimed.size());
      totals["claims"] += claims;
      totals["outsidersClaimed"] +=
          std::count_if(claimed.begin(), claimed.end(), [&](const Process& one) { return must_be_spared(one.id); });
      totals["missedWhenPrompt"] += prompt ? std::abs(kernel_.count_live_members() - claims) : 0;
      // What trusting a pid, or the marker, would have claimed. That shows these histories to be hard enough.
      totals["controlByPid"] += walk_by_pid(walked);
      totals["controlByMarker"] += kernel_.count([](const Entry& entry) { return entry.marked && !entry.member; });
    }
    return rules;
  }

  Entry* harness = nullptr;
  int churn = 0;  // the most changes between two reads
  long changes_left = 1L << 30;

 private:
  Entry* fork(const Entry& parent) {
    Entry* child = kernel_.fork(parent);
    if (child == nullptr) return nullptr;
    child->lasting = child->apart = false;
    if (child->member) members_.insert(child->id);
    parents_[child->id] = parent.id;
    return child;
  }

  bool descends_from_misnamed(ProcessId id) const {
    return kernel_.misnamed.count(id) > 0 || (parents_.count(id) > 0 && descends_from_misnamed(parents_.at(id)));
  }

  Entry& start_leader(const Entry& parent) {
    Entry& leader = fork_surely(parent);
    kernel_.setsid(leader);
    leader.lasting = true;
    return leader;
  }

  TrackerRules start_root() {
    Entry& root = fork_surely(*harness);
    TrackerRules rules;
    rules.root = root.id;
    rules.session_is_own = kernel_.below(3) != 0;
    if (rules.session_is_own) kernel_.setsid(root);
    rules.root_session = root.sid;
    rules.owner_session = harness->sid;
    rules.root_is_pinned = kernel_.below(3) != 0;
    rules.spare_daemons = kernel_.below(5) == 0;
    take_for_root(root, rules.root_is_pinned);
    return rules;
  }

  void start_for_a_member(const Entry& launcher) {
    Entry* job = fork(launcher);
    if (job == nullptr) return;
    job->marked = kernel_.below(2) == 0;
    if (launcher.id.pid == kernel_.adopter) kernel_.launch(*job);
    if (kernel_.below(3) == 0) kernel_.setsid(*job);
  }

  void act() {
    // A second draw favours members, so that a tree seldom dies out before anything has happened to it.
    Entry& drawn = kernel_.anyone();
    Entry& actor = drawn.member ? drawn : kernel_.anyone();
    const bool is_last = actor.member && kernel_.count_live_members() == 1;
    const int action = kernel_.below(is_last ? 6 : 11);
    if (actor.apart) return;
    if (actor.zombie) {
      if (actor.id != pinned_) kernel_.table.erase(int{actor.id.pid});
    } else if (actor.lasting) {
      start_for_a_member(actor);
    } else if (action < 5) {
      fork(actor);
    } else if (action < 8) {
      kernel_.exit(actor);
    } else if (action == 8) {
      kernel_.setsid(actor);
    } else if (action == 9) {
      actor.marked = actor.marked && kernel_.below(3) == 0;
      kernel_.exec(actor);
    } else {
      kernel_.meddle(actor);
    }
  }

  long walk_by_pid(std::set<int>& pids) const {
    return kernel_.count([&](const Entry& entry) {
      if (pids.count(entry.ppid) > 0) pids.insert(entry.id.pid);
      return pids.count(entry.id.pid) > 0 && !entry.member;
    });
  }

  Kernel& kernel_;
  std::set<ProcessId> members_;
  std::map<ProcessId, ProcessId> parents_;
  ProcessId pinned_;
  int root_session_ = 0;
};

// Calls `run` for each seed, and notes the first one after which any of `faults` has a count.
inline Totals over_seeds(unsigned first, unsigned count, const std::vector<std::string>& faults,
                         const std::function<void(unsigned, Totals&)>& run) {
  Totals totals;
  long& first_bad_seed = totals["firstBadSeed"] = -1;
  for (unsigned seed = first; seed < first + count; ++seed) {
    run(seed, totals);
    for (const std::string& fault : faults) {
      if (totals[fault] != 0 && first_bad_seed == -1) first_bad_seed = seed;
    }
  }
  return totals;
}

}  // namespace contained
