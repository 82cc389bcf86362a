// Forks without end, each child in a session of its own and deaf to SIGTERM. Run it only under a process limit.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <ctime>

int main() {
  const rlimit limit{200, 200};
  // The limit does not bind root.
  if (getuid() == 0 || setrlimit(RLIMIT_NPROC, &limit) == -1) return 2;
  signal(SIGTERM, SIG_IGN);
  signal(SIGCHLD, SIG_IGN);
  const pid_t first = getpid();
  bool announced = false;
  for (const time_t end = time(nullptr) + 30; time(nullptr) < end;) {
    const pid_t child = fork();
    if (child == 0) setsid();
    if (child != -1) continue;
    if (getpid() == first && !announced) announced = write(STDOUT_FILENO, "full\n", 5) > 0;
    usleep(5000);
  }
}
