// Picking from one list of processes, by pid.
#pragma once

#include <algorithm>
#include <iterator>
#include <set>
#include <vector>

#include "core/process.h"

namespace contained {

inline std::vector<ProcessId> ids_of(const std::vector<Process>& processes) {
  std::vector<ProcessId> ids;
  ids.reserve(processes.size());
  for (const Process& process : processes) ids.push_back(process.id);
  return ids;
}

inline std::set<ProcessId> ids_in(const std::vector<Process>& processes) {
  const std::vector<ProcessId> ids = ids_of(processes);
  return {ids.begin(), ids.end()};
}

inline std::set<int> pids_in(const std::vector<Process>& processes) {
  std::set<int> pids;
  for (const Process& process : processes) pids.insert(process.id.pid);
  return pids;
}

// Leaves out those that have ended.
inline std::vector<Process> read_living(const std::vector<ProcessId>& ids) {
  std::vector<Process> living;
  for (const ProcessId id : ids) {
    auto process = read_process(id.pid);
    if (process && process->id == id && !process->zombie) living.push_back(std::move(*process));
  }
  return living;
}

inline std::set<int> with_descendants(std::set<int> pids, const std::vector<Process>& processes) {
  for (size_t known = 0; pids.size() > known;) {
    known = pids.size();
    for (const Process& process : processes) {
      if (pids.count(process.ppid) > 0) pids.insert(process.id.pid);
    }
  }
  return pids;
}

inline std::vector<Process> only(const std::set<int>& pids, const std::vector<Process>& processes) {
  std::vector<Process> chosen;
  std::copy_if(processes.begin(), processes.end(), std::back_inserter(chosen),
               [&](const Process& process) { return pids.count(process.id.pid) > 0; });
  return chosen;
}

inline std::vector<Process> without(const std::set<int>& pids, std::vector<Process> processes) {
  const auto is_named = [&](const Process& process) { return pids.count(process.id.pid) > 0; };
  processes.erase(std::remove_if(processes.begin(), processes.end(), is_named), processes.end());
  return processes;
}

inline std::vector<Process> zombies_in(std::vector<Process> processes) {
  const auto is_alive = [](const Process& process) { return !process.zombie; };
  processes.erase(std::remove_if(processes.begin(), processes.end(), is_alive), processes.end());
  return processes;
}

}  // namespace contained
