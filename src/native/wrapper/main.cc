// One executable with three roles: `keep` is the keeper, `run` is the wrapper that stands in front of one, and `watch`
// is the watcher of spared daemons.
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "core/containment.h"
#include "core/number.h"
#include "core/system_error.h"
#include "keeper/keeper.h"
#include "keeper/watcher.h"
#include "os/posix/nesting.h"
#include "wrapper/posix.h"

int main(int argc, char** argv) {
  using namespace contained;
  try {
    const std::vector<std::string> words(argv, argv + argc);
    if (argc > 1 && words[1] == "run") {
      return run_wrapper(parse_wrapper_arguments({words.begin() + 2, words.end()}, isatty(STDIN_FILENO) == 1));
    }
    if (argc > 1 && words[1] == kRoleWatching) {
      detach_watcher(to_watch_order({words.begin() + 2, words.end()}));
      return 0;
    }
    const auto fd = argc > 2 && words[1] == kRoleKeeping ? parse_number<int>(words[2]) : std::nullopt;
    if (fd) {
      remember_role(argv[1]);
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
