#include "keeper/cleanup_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>

#include "container/cleanup.h"
#include "core/attempt.h"
#include "keeper/exec.h"
#include "keeper/subprocess.h"
#include "os/posix/os.h"
#include "protocol/lifeline.h"

namespace contained {
namespace {

// On top of the cleanup process's own deadline, in case it has been stopped.
constexpr int kSlackMs = 2000;

// Leaves only the line, and /dev/null for stdio: the tree's pipes and the lifeline must end without us.
void drop_descriptors(int line) {
  for (int fd = 0; fd < line; ++fd) close(fd);
  os::close_descriptors_from(line + 1);
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) check("open /dev/null", open("/dev/null", O_RDWR));
}

void serve(int line, ContainerRun run, Request request, const Containment& containment) {
  run.claim(std::exchange(request.marker, {}), own_process());
  Cleanup cleanup(std::move(run), [&request](const Words& argv, int timeout_ms) {
    request.argv = argv;
    return run_subprocess(request, timeout_ms);
  });
  Message ready{"ready"};
  append_process(ready, own_process());
  send_all(line, encode(ready));

  std::optional<Message> order;
  while ((order = read_message(line)) && order->front() == "memory") {
    send_all(line, encode({"answer", cleanup.was_out_of_memory() ? "out" : ""}));
  }
  // With no order the keeper was killed, and the client with it.
  const Graces graces = order ? Graces{int_field(*order, 1), int_field(*order, 2)}
                              : Graces{containment.stdin_grace_ms, containment.term_grace_ms};
  send_all(line, encode({"answer", cleanup.end(graces)}));
  if (!order || int_field(*order, 3) != 0) cleanup.look_again(containment.term_grace_ms);
}

}  // namespace

CleanupProcess::CleanupProcess(ContainerRun& run, const Request& request, const Containment& containment)
    : can_tell_memory_(run.is_docker && run.limits_memory) {
  SocketPair line = create_socket_pair();
  const int parent = check("fork", fork());
  if (parent == 0) {
    const int theirs = line.theirs.get();
    run_reporting_failure(theirs, [&] {
      if (check("fork", fork()) != 0) return;
      check("setsid", setsid());
      drop_descriptors(theirs);
      during(Phase::kCommand, [&] { take_place(request); });
      serve(theirs, run, request, containment);
    });
    _exit(0);
  }
  line.theirs.reset();
  line_ = std::move(line.ours);
  retry_interrupted([parent] { return waitpid(parent, nullptr, 0); });
  const auto word = read_message(line_.get());
  if (!word) throw SystemError("janitor", EPIPE);
  if (word->front() == "failed") throw_failure(*word);
  run.claim(request.marker, process_field(*word, 1));
}

std::optional<std::string> CleanupProcess::ask(const Message& message, int64_t patience_ms) {
  std::optional<Message> reply;
  attempt([&] {
    pollfd line{line_.get(), POLLIN, 0};
    const auto limit = static_cast<int>(std::min<int64_t>(patience_ms + kSlackMs, INT_MAX));
    if (!line_ || !send_all(line.fd, encode(message))) return;
    if (retry_interrupted([&] { return poll(&line, 1, limit); }) == 1) reply = read_message(line.fd);
  });
  if (reply && reply->front() == "answer") return reply->back();
  // A late answer must not pass for the next one.
  line_.reset();
  return std::nullopt;
}

bool CleanupProcess::was_out_of_memory(ExitStatus client) {
  return can_tell_memory_ && client.code == 128 + SIGKILL && ask({"memory"}, kCleanupDeadlineMs) == "out";
}

std::string CleanupProcess::clean_up(Graces graces, ExitStatus client) {
  const Message order{"end", std::to_string(graces.stdin_ms), std::to_string(graces.term_ms),
                      was_cut_off(client.code, client.signal) ? "1" : "0"};
  return ask(order, int64_t{graces.stdin_ms} + graces.term_ms + kCleanupDeadlineMs)
      .value_or("the process that was to end it has been killed or stopped");
}

}  // namespace contained
