// Makes its PID namespace reuse every pid the moment it is free, and fills those pids with short-lived sessions. When
// stdin ends, it prints how many processes it started and how many of them were signalled.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <ctime>

namespace {

constexpr int kMostAtOnce = 12;

[[noreturn]] void stand_by(int serial) {
  setsid();
  // Half of them leave a child in a session and group whose leader has gone.
  if (fork() > 0 && serial % 2 == 0) _exit(0);
  usleep(2000 + (serial % 7 * 3000));
  _exit(0);
}

}  // namespace

int main() {
  // This setting belongs to the caller's PID namespace, which must not be the machine's.
  if (getppid() > 100) return 2;
  const int last_pid = open("/proc/sys/kernel/ns_last_pid", O_WRONLY);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signal(SIGCONT, [](int) { _exit(1); });
  int started = 0;
  int reaped = 0;
  int signalled = 0;
  const auto collect = [&](int flags) {
    for (int status = 0; waitpid(-1, &status, flags) > 0; ++reaped) signalled += status != 0 ? 1 : 0;
  };
  pollfd input{STDIN_FILENO, POLLIN, 0};
  for (const time_t end = time(nullptr) + 300; time(nullptr) < end && poll(&input, 1, 0) == 0; usleep(200)) {
    if (pwrite(last_pid, "1", 1, 0) != 1) return 2;
    collect(WNOHANG);
    // Those whose parent outlives them come to us as zombies, so each start is reaped twice.
    if (2 * started - reaped >= 2 * kMostAtOnce) continue;
    if (fork() == 0) stand_by(started);
    ++started;
  }
  collect(0);
  std::printf("{\"started\": %d, \"signalled\": %d}\n", reaped, signalled);
}
