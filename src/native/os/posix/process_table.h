// One pass over the process table, which the trackers of several trees can share. What takes a further read of a
// process is read once, when a tracker first asks for it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/process.h"

namespace contained {

class ProcessTable {
 public:
  explicit ProcessTable(const CanSkip& can_skip = nullptr) : processes_(list_processes(can_skip)) {}

  const std::vector<Process>& processes() const { return processes_; }

  // The NAME=value pair that starts with `prefix`, which must be the same in every call. Empty if there is none.
  const std::string& marker_of(int pid, std::string_view prefix);

  // Whether a second read found the same process, with the same parent and session.
  bool is_steady(const Process& process);

 private:
  std::vector<Process> processes_;
  std::map<int, std::string> markers_;
  std::map<int, bool> steady_;
};

// marker_of() and is_steady() without the cache.
std::string read_marker(int pid, std::string_view prefix);
bool is_still(const Process& process);

}  // namespace contained
