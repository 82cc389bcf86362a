#include "os/windows/sparing.h"

#include <algorithm>
#include <map>

#include "core/process_list.h"
#include "os/windows/peb.h"
#include "os/windows/process_handle.h"

namespace contained {
namespace {

std::vector<ProcessId> without(const std::vector<Spared>& spared, std::vector<ProcessId> ids) {
  for (const Spared& one : spared) ids.erase(std::remove(ids.begin(), ids.end(), one.process.id), ids.end());
  return ids;
}

}  // namespace

int read_root_session(int pid) { return read_console_state(pid).group; }

SparingRules sparing_rules_for(const DaemonPolicy& policy, ProcessId owner, ProcessId root, int root_session) {
  SparingRules rules{policy, owner, root, root_session, nullptr};
  const Handle process = policy.mode == Daemons::kAuto ? open_process(root) : nullptr;
  const std::shared_ptr<void> input =
      process ? copy_standard_handle(root.pid, STD_INPUT_HANDLE).value_or(nullptr) : nullptr;
  if (GetFileType(input.get()) != FILE_TYPE_PIPE) return rules;
  rules.has_roots_stdin = [input](int pid) {
    const std::optional<Handle> theirs = copy_standard_handle(pid, STD_INPUT_HANDLE);
    return theirs && same_object(theirs->get(), input.get());
  };
  return rules;
}

std::vector<Process> read_members(const std::vector<ProcessId>& ids) {
  std::vector<Process> members = read_living(ids);
  std::map<int, uint64_t> starts;
  for (const Process& member : members) starts[member.id.pid] = member.id.start;
  for (Process& member : members) {
    const ConsoleState console = read_console_state(member.id.pid);
    member.sid = console.is_attached ? console.group : member.id.pid;
    // A younger member has taken over the pid of its dead parent.
    if (starts[member.ppid] > member.id.start) member.ppid = 0;
  }
  return members;
}

std::vector<ProcessId> judge(Sparing& sparing, std::vector<ProcessId> ids) {
  if (sparing.rules().policy.mode == Daemons::kAuto) sparing.judge(read_members(ids));
  return without(sparing.spared(), std::move(ids));
}

std::vector<ProcessId> without_spared(Sparing& sparing, std::vector<ProcessId> ids) {
  if (!sparing.spared().empty()) sparing.without_spared(read_members(ids));
  return without(sparing.spared(), std::move(ids));
}

}  // namespace contained
