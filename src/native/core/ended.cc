#include "core/ended.h"

#include "core/parallel.h"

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
  std::vector<EndedProcess> fresh;
  for (const ProcessId process : processes) {
    const bool has_room = commands_.size() + fresh.size() < kMostDescribed;
    if (has_room && commands_.count(process.pid) == 0) fresh.push_back({process.pid, ""});
  }
  read_in_parallel(fresh.size(), [&](size_t i) { fresh[i].command = command_of(fresh[i].pid); });
  for (auto& [pid, command] : fresh) commands_.emplace(pid, std::move(command));
}

std::vector<EndedProcess> Ended::described() const {
  std::vector<EndedProcess> processes;
  for (const auto& [pid, command] : commands_) {
    if (has(pid)) processes.push_back({pid, command});
  }
  return processes;
}

}  // namespace contained
