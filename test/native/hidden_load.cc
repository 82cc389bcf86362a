// Passes a limit in a way that is easy to miss. `memory` holds 256 MiB after its main thread has exited, and `tasks`
// leaves 200 zombies.
#include <pthread.h>
#include <unistd.h>

#include <string>
#include <vector>

namespace {

constexpr int kLifetimeSeconds = 20;

void* hold_memory(void* /*unused*/) {
  usleep(300'000);
  const std::vector<char> kept(size_t{256} << 20, 1);
  sleep(kLifetimeSeconds);
  _exit(kept.back());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::string(argv[1]) == "memory") {
    pthread_t thread{};
    pthread_create(&thread, nullptr, hold_memory, nullptr);
    pthread_exit(nullptr);
  }
  for (int i = 0; i < 200; ++i) {
    if (fork() == 0) _exit(0);
    usleep(2000);
  }
  sleep(kLifetimeSeconds);
}
