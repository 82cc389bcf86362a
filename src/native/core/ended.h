// The processes that a shutdown has signalled, for its report.
#pragma once

#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/process.h"

namespace contained {

struct EndedProcess {
  int pid = 0;
  std::string command;
};

class Ended {
 public:
  // Reads the command lines of processes that are about to be signalled, since the dead have none.
  void describe(const std::vector<ProcessId>& processes);

  // True the first time.
  bool add(int pid) { return pids_.insert(pid).second; }
  bool has(int pid) const { return pids_.count(pid) > 0; }
  size_t count() const { return pids_.size(); }

  // Those that were both described and added: at most 100.
  std::vector<EndedProcess> described() const;

 private:
  std::unordered_set<int> pids_;
  std::map<int, std::string> commands_;
};

}  // namespace contained
