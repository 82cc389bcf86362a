#include "core/ended.h"

namespace contained {
namespace {

constexpr size_t kMostDescribed = 100;
constexpr size_t kLongestCommand = 4096;

std::string command_of(int pid) {
  std::string command;
  for (const std::string& argument : read_arguments(pid)) command += argument + ' ';
  if (command.empty()) return read_process(pid).value_or(Process{}).name;
  command.pop_back();
  return command.substr(0, kLongestCommand);
}

}  // namespace

void Ended::describe(const std::vector<ProcessId>& processes) {
  for (const ProcessId process : processes) {
    if (commands_.size() == kMostDescribed) return;
    if (commands_.count(process.pid) == 0) commands_.emplace(process.pid, command_of(process.pid));
  }
}

std::vector<EndedProcess> Ended::described() const {
  std::vector<EndedProcess> processes;
  for (const auto& [pid, command] : commands_) {
    if (has(pid)) processes.push_back({pid, command});
  }
  return processes;
}

}  // namespace contained
