// Which members of a tree now belong to the user, under `daemons: 'auto'`. Every path that kills asks this one rule,
// which docs/sparing.md describes.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/daemon_policy.h"
#include "core/process.h"

namespace contained {

enum class SpareReason { kWindow, kName, kAsked, kInUse };

// The reason's name in a report.
inline const char* name_of(SpareReason reason) {
  if (reason == SpareReason::kWindow) return "window";
  if (reason == SpareReason::kName) return "name";
  return reason == SpareReason::kAsked ? "asked" : "in-use";
}

struct Spared {
  Process process;
  SpareReason reason;
  int starter = 0;  // for an orphan that is spared with the process that started it, the pid of that one
};

struct SparingRules {
  DaemonPolicy policy;
  ProcessId owner;  // its connections do not keep a daemon in use
  // These tell the server itself, which is never spared. The defaults match no process.
  ProcessId root;
  int root_session = -1;
  std::function<bool(int pid)> has_roots_stdin;
};

// Remembers whom it has spared, so a process that is spared once stays spared.
class Sparing {
 public:
  Sparing() = default;
  explicit Sparing(SparingRules rules) : rules_(std::move(rules)) {}

  // Reads the evidence on each of a tree's members, and returns those that are not spared.
  std::vector<Process> judge(std::vector<Process> members);

  // Returns the same without reading anything. It only adds what has descended from the spared since.
  std::vector<Process> without_spared(std::vector<Process> members);

  // Whether it was spared, or is in a session that a spared process leads.
  bool covers(const Process& process) const;

  // Whether a signal to this process group could reach a spared process.
  bool covers_group(int pgid) const { return groups_.count(pgid) > 0; }

  const SparingRules& rules() const { return rules_; }
  const std::vector<Spared>& spared() const { return spared_; }

 private:
  bool is_server(const Process& member) const;
  void add(const Process& member, SpareReason reason, int starter = 0);

  SparingRules rules_;
  std::vector<Spared> spared_;
  std::map<ProcessId, SpareReason> reasons_;
  std::map<int, SpareReason> sessions_;
  std::set<int> groups_;
};

// The spared daemons that are to be ended once nobody uses them.
std::vector<ProcessId> in_use_among(const std::vector<Spared>& spared);

}  // namespace contained
