#include "os/posix/adopter.h"

#include <poll.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "os/posix/descriptor.h"

namespace contained {
namespace {

constexpr int kProbeLifeMs = 10000;
constexpr int kExitPolls = 1000;
constexpr int kExitPollUs = 200;

struct Answer {
  int probe;
  int parent;
};

// The caller may have other threads, so nothing here allocates. The probe waits to be orphaned, then names its parent.
[[noreturn]] void leave_probe_behind(const DescriptorPair& line) {
  close(line.ours.get());
  pollfd word{line.theirs.get(), POLLIN, 0};
  if (fork() != 0 || poll(&word, 1, kProbeLifeMs) != 1) _exit(0);
  const Answer answer{getpid(), getppid()};
  _exit(write(word.fd, &answer, sizeof answer) == -1 ? 1 : 0);
}

// With every signal blocked, so that none of the caller's handlers runs in a copy.
int fork_probe(const DescriptorPair& line) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const int middle = fork();
  if (middle == 0) leave_probe_behind(line);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return middle;
}

// So that no scan takes it for a stray.
void await_exit(int pid) {
  for (int polls = 0; polls < kExitPolls; ++polls) {
    const auto process = read_process(pid);
    if (!process || process->zombie) return;
    usleep(kExitPollUs);
  }
}

}  // namespace

std::optional<ProcessId> find_adopter() {
  DescriptorPair line = create_socket_pair();
  const int middle = fork_probe(line);
  if (middle == -1) return std::nullopt;
  line.theirs.reset();
  retry_interrupted([middle] { return waitpid(middle, nullptr, 0); });
  send_all(line.ours.get(), "?");
  const auto bytes = read_exactly(line.ours.get(), sizeof(Answer));
  if (!bytes) return std::nullopt;
  Answer answer{};
  std::memcpy(&answer, bytes->data(), sizeof answer);
  await_exit(answer.probe);
  if (answer.parent == 0) return std::nullopt;
  const auto adopter = read_process(answer.parent);
  return adopter ? adopter->id : ProcessId{answer.parent, 0};
}

}  // namespace contained
