#include "os/posix/harness.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "os/posix/adopter.h"
#include "os/posix/nesting.h"
#include "os/posix/os.h"

namespace contained {
namespace {

// Nothing if the pid has passed to a process younger than `descendant`.
std::optional<Process> read_older(int pid, ProcessId descendant) {
  auto process = read_process(pid);
  if (process && process->id.start > descendant.start) return std::nullopt;
  return process;
}

// The descriptors by which a launcher such as `npm exec` is known: it has handed us its own. Terminals, files and
// /dev/null tell nothing, since unrelated processes share them.
std::vector<int> telling_descriptors(int self) {
  if (os::read_stream(self, STDIN_FILENO).is_channel()) return {STDIN_FILENO};
  if (os::read_stream(self, STDOUT_FILENO).is_channel()) return {STDIN_FILENO, STDOUT_FILENO};
  return {};
}

// A process is born in its parent's session, and can leave it only for one that it leads. So it has been adopted,
// unless its parent made a session after the fork, as a keeper with shareTerminal does.
bool has_adopted(const Process& parent, const Process& child) {
  if (child.sid == parent.sid || child.sid == child.id.pid || is_keeper(parent)) return false;
  const auto adopter = find_adopter();
  return adopter && adopter->pid == parent.id.pid;
}

struct Harness {
  std::optional<Process> process;
  bool has_died = false;  // before we could look
};

Harness find_harness(bool heeds_stdin, int known_pid) {
  const ProcessId self = own_process();
  if (known_pid != 0) return {read_older(known_pid, self), getppid() != known_pid};
  const int peer = os::socket_peer(STDIN_FILENO);
  if (peer != self.pid) {
    if (auto process = read_older(peer, self)) return {process};
  }
  const std::vector<int> telling = telling_descriptors(self.pid);
  const auto is_launcher = [&](int pid) {
    return !telling.empty() && std::all_of(telling.begin(), telling.end(), [&](int fd) {
      return os::read_stream(pid, fd).same_as(os::read_stream(self.pid, fd));
    });
  };
  auto child = read_process(self.pid);
  auto ancestor = read_older(getppid(), self);
  while (ancestor && is_launcher(ancestor->id.pid)) {
    child = ancestor;
    ancestor = read_older(child->ppid, child->id);
  }
  // A piped stdin tells for itself whether anyone is left to talk to us.
  const bool is_fed = heeds_stdin && os::read_stream(self.pid, STDIN_FILENO).is_channel();
  if (!is_fed && ancestor && child && has_adopted(*ancestor, *child)) return {std::nullopt, true};
  return {ancestor};
}

}  // namespace

std::optional<ProcessId> watch_harness(Events& events, bool heeds_stdin, int known_pid) {
  struct stat input{};
  if (heeds_stdin && fstat(STDIN_FILENO, &input) == 0 && (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode))) {
    events.watch_hang_up(STDIN_FILENO);
  }
  const auto [harness, has_died] = find_harness(heeds_stdin, known_pid);
  if (has_died) events.raise_exit();
  if (!harness) return std::nullopt;
  events.watch_exit(harness->id, true);
  return harness->id;
}

}  // namespace contained
