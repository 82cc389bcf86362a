#include "keeper/root.h"

#include <unistd.h>

#include "keeper/exec.h"
#include "protocol/lifeline.h"

namespace contained {
namespace {

void become_root(const Request& request, const Containment& containment, const Resources& resources, Backend& backend) {
  if (!containment.share_terminal) check("setsid", setsid());
  if (resources.limiter) during(Phase::kLimits, [&] { resources.limiter->enter_root(); });
  backend.enter_root();
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) set_blocking(fd, true);
  during(Phase::kCommand, [&] { enter_folder_and_user(request); });
  backend.bind_root();
  unblock_signals();
  if (request.task == Request::Task::kProbe) _exit(0);
  const int code = exec_command(request);
  throw SystemError(code == ENOENT && command_exists(request) ? kInterpreterCall : "execve", code, Phase::kCommand);
}

}  // namespace

void spawn_root(const Request& request, const Containment& containment, const Resources& resources, Backend& backend,
                ProcessId& root) {
  // A root that shares the terminal has to be forked while we are still in the owner's session.
  if (!containment.share_terminal) check("setsid", setsid());
  DescriptorPair report = create_socket_pair();
  root.pid = check("fork", fork());
  if (root.pid == 0) {
    run_reporting_failure(report.theirs.get(), [&] { become_root(request, containment, resources, backend); });
    _exit(kExitNotFound);
  }
  if (containment.share_terminal) check("setsid", setsid());
  report.theirs.reset();
  if (const auto process = read_process(root.pid)) root = process->id;
  // A successful exec closes the socket without a word.
  if (const auto failure = read_message(report.ours.get())) throw_failure(*failure);
}

}  // namespace contained
