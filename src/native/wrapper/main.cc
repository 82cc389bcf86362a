// One executable with four commands: `keep` is the keeper, `run` is the wrapper, `watch` is the watcher of spared
// daemons, and `end-containers` works for `reap`.
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "container/cleanup.h"
#include "core/containment.h"
#include "core/number.h"
#include "core/roles.h"
#include "core/system_error.h"
#include "keeper/exec.h"
#include "keeper/keeper.h"
#include "keeper/subprocess.h"
#include "keeper/watcher.h"
#include "os/posix/nesting.h"
#include "os/posix/os.h"
#include "wrapper/posix.h"

namespace contained {
namespace {

// Forks the watcher into a session of its own, and returns at once.
void detach_watcher(const WatchOrder& order) {
  if (check("fork", fork()) != 0) return;
  check("setsid", setsid());
  check("chdir", chdir("/"));
  os::close_descriptors_from(STDERR_FILENO + 1);
  unblock_signals();
  watch_daemons(order);
}

}  // namespace
}  // namespace contained

int main(int argc, char** argv) {
  using namespace contained;
  try {
    const std::vector<std::string> words(argv, argv + argc);
    if (argc > 1 && words[1] == kRunCommand) {
      return run_wrapper(parse_wrapper_arguments({words.begin() + 2, words.end()}, isatty(STDIN_FILENO) == 1));
    }
    if (argc > 1 && words[1] == kWatchCommand) {
      detach_watcher(to_watch_order({words.begin() + 2, words.end()}));
      return 0;
    }
    if (argc > 2 && words[1] == kEndContainersCommand) {
      Request engine;
      engine.file = words[2];
      engine.env = read_environment(getpid());
      return end_containers({words.begin() + 2, words.end()}, subprocess_runner(engine));
    }
    const auto fd = argc > 2 && words[1] == kKeepCommand ? parse_number<int>(words[2]) : std::nullopt;
    if (fd) {
      remember_command(argv[1]);
      return run_keeper(*fd, argc > 3 ? parse_number<int>(words[3]).value_or(0) : 0);
    }
    throw std::invalid_argument(
        "this program is part of the spawn-contained package: see `spawn-contained run --help`");
  } catch (const SystemError& failure) {
    const char* phase = failure.phase() == Phase::kNamespace ? "namespace: " : "";
    if (failure.phase() == Phase::kLimits) phase = kLimitRefused;
    std::fprintf(stderr, "spawn-contained: %s%s: %s\n", phase, failure.call(), std::strerror(failure.code()));
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "spawn-contained: %s\n", failure.what());
  }
  return kExitWrapperFailed;
}
