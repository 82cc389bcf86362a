#include "os/windows/descendants.h"

#include <algorithm>

#include "os/windows/process_handle.h"

namespace contained {
namespace {

bool is_parent(ProcessId parent, const Process& child) {
  return parent.pid == child.ppid && parent.start <= child.id.start;
}

}  // namespace

bool Descendants::has_parent_here(const Process& process) const {
  const auto parent = held_.lower_bound({process.ppid, 0});
  return is_parent(ancestor_, process) || (parent != held_.end() && is_parent(parent->first, process));
}

void Descendants::search(const std::function<bool(int pid)>& is_orphan, const std::vector<ProcessId>& others) {
  std::vector<Process> processes = list_processes();
  std::sort(processes.begin(), processes.end(),
            [](const Process& first, const Process& second) { return first.id.start < second.id.start; });
  const auto is_parentless = [&](const Process& process) {
    return std::none_of(processes.begin(), processes.end(),
                        [&](const Process& other) { return is_parent(other.id, process); });
  };
  for (const Process& process : processes) {
    if (process.id.start < ancestor_.start || process.id == ancestor_ || held_.count(process.id) != 0) continue;
    if (std::find(others.begin(), others.end(), process.id) != others.end()) continue;
    if (!has_parent_here(process) && !(is_orphan && is_parentless(process) && is_orphan(process.id.pid))) continue;
    Handle handle = open_process(process.id, PROCESS_TERMINATE);
    if (handle && !is_console_host(handle.get())) add(process.id, std::move(handle));
  }
}

std::vector<ProcessId> Descendants::exited() const {
  std::vector<ProcessId> ids;
  for (const auto& [id, process] : held_) {
    if (is_signalled(process.get())) ids.push_back(id);
  }
  return ids;
}

void Descendants::forget(const std::vector<ProcessId>& ids) {
  for (const ProcessId id : ids) held_.erase(id);
}

std::vector<ProcessId> Descendants::ids() const {
  std::vector<ProcessId> ids;
  ids.reserve(held_.size());
  for (const auto& [id, process] : held_) ids.push_back(id);
  return ids;
}

}  // namespace contained
