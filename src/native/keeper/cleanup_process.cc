#include "keeper/cleanup_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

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

// Leaves only the socket, and /dev/null for stdio: the tree's pipes and the lifeline must end without us.
void drop_descriptors(int socket) {
  for (int fd = 0; fd < socket; ++fd) close(fd);
  os::close_descriptors_from(socket + 1);
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) check("open /dev/null", open("/dev/null", O_RDWR));
}

// It says `ready <pid> <start>`, and waits for `end <stdin ms> <term ms> <was cut off> <check memory>`. It answers with
// `memory <was out of it>` if that was asked, and then with `done <failure>`.
void serve(int socket, ContainerRun run, Request request, const Containment& containment) {
  run.add_labels(std::exchange(request.marker, {}), own_process());
  Cleanup cleanup(std::move(run), subprocess_runner(request));
  send_all(socket, encode(with_processes({"ready"}, {own_process()})));

  // With no order the keeper was killed, and the client with it.
  const std::optional<Message> order = read_message(socket);
  if (order && int_field(*order, 4) != 0) send_all(socket, encode({"memory", cleanup.was_out_of_memory() ? "1" : "0"}));
  const Graces graces = order ? Graces{int_field(*order, 1), int_field(*order, 2)}
                              : Graces{containment.stdin_grace_ms, containment.term_grace_ms};
  send_all(socket, encode({"done", cleanup.end(graces)}));
  cleanup.follow_up(containment.term_grace_ms, !order || int_field(*order, 3) != 0);
}

}  // namespace

CleanupProcess::CleanupProcess(ContainerRun& run, const Request& request, const Containment& containment)
    : can_check_memory_(run.engine->reports_out_of_memory && run.limits_memory) {
  DescriptorPair sockets = create_socket_pair();
  const int parent = check("fork", fork());
  if (parent == 0) {
    const int theirs = sockets.theirs.get();
    run_reporting_failure(theirs, [&] {
      if (check("fork", fork()) != 0) return;
      check("setsid", setsid());
      drop_descriptors(theirs);
      during(Phase::kCommand, [&] { enter_folder_and_user(request); });
      serve(theirs, run, request, containment);
    });
    _exit(0);
  }
  sockets.theirs.reset();
  socket_ = std::move(sockets.ours);
  retry_interrupted([parent] { return waitpid(parent, nullptr, 0); });
  const auto message = read_message(socket_.get());
  if (!message) throw SystemError("cleanup process", EPIPE);
  if (message->front() == "failed") throw_failure(*message);
  run.add_labels(request.marker, process_field(*message, 1));
}

void CleanupProcess::start(Graces graces, ExitStatus client) {
  if (deadline_) return;
  is_checking_memory_ = can_check_memory_ && client.code == 128 + SIGKILL;
  const int64_t steps = is_checking_memory_ ? 2 : 1;
  deadline_ = now_ms() + graces.stdin_ms + graces.term_ms + (steps * kCleanupDeadlineMs) + kSlackMs;
  // If this fails, the deadline passes.
  attempt([&] {
    send_all(socket_.get(),
             encode({"end", std::to_string(graces.stdin_ms), std::to_string(graces.term_ms),
                     was_cut_off(client.code, client.signal) ? "1" : "0", is_checking_memory_ ? "1" : "0"}));
  });
}

void CleanupProcess::poll() {
  if (!deadline_ || result_) return;
  pollfd socket{socket_.get(), POLLIN, 0};
  const bool has_spoken = ::poll(&socket, 1, 0) == 1;
  if (!has_spoken && now_ms() < *deadline_) return;
  // Each message is one short write, so the read does not wait.
  const std::optional<Message> message = has_spoken ? read_message(socket.fd) : std::nullopt;
  is_checking_memory_ = false;
  if (!message) {
    result_ = "the process that was to end it has been killed or stopped";
  } else if (message->front() == "memory") {
    was_out_of_memory_ = message->back() == "1";
  } else {
    result_ = message->back();
  }
}

}  // namespace contained
