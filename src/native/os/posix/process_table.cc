#include "os/posix/process_table.h"

#include "core/fields.h"

namespace contained {

std::string read_marker(int pid, std::string_view prefix) {
  for (std::string& pair : read_environment(pid)) {
    if (starts_with(pair, prefix)) return std::move(pair);
  }
  return {};
}

bool is_still(const Process& process) {
  const auto again = read_process(process.id.pid);
  return again && again->id == process.id && again->ppid == process.ppid && again->sid == process.sid;
}

const std::string& ProcessTable::marker_of(int pid, std::string_view prefix) {
  const auto known = markers_.find(pid);
  return known != markers_.end() ? known->second : markers_[pid] = read_marker(pid, prefix);
}

bool ProcessTable::is_steady(const Process& process) {
  const auto known = steady_.find(process.id.pid);
  return known != steady_.end() ? known->second : (steady_[process.id.pid] = is_still(process));
}

}  // namespace contained
