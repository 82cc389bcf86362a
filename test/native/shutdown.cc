// shutdown STDIN_MS TERM_MS KILL_MS STEP@TIME...: takes those steps on a shutdown, and prints its state after each as
// JSON.
#include "core/shutdown.h"

#include <array>
#include <cstdio>
#include <string>

using contained::Shutdown;

int main(int argc, char** argv) {
  if (argc < 5) return 2;
  constexpr std::array kStages{"open", "stdin", "term", "kill", "given up"};
  Shutdown shutdown(std::stoi(argv[1]), std::stoi(argv[2]), std::stoi(argv[3]));
  for (int i = 4; i < argc; ++i) {
    const std::string word = argv[i];
    const std::string step = word.substr(0, word.find('@'));
    const int64_t now = std::stoll(word.substr(step.size() + 1));
    if (step == "close" || step == "exit") shutdown.start(now, step == "close");
    if (step == "abandon") shutdown.skip_graces(now);
    if (step == "postpone") shutdown.postpone(now);
    if (step == "defaults") shutdown.allow_extension(true, true);
    if (step == "extend") shutdown.extend(now);
    if (step == "wake") shutdown.discount_pause(now);
    const bool advanced = (step == "tick" || step == "served") && shutdown.advance(now, step == "served");
    std::printf(R"(%c{"stage": "%s", "advanced": %s, "left": %d, "endedBy": "%s", "durationMs": %lld})",
                i == 4 ? '[' : ',', kStages.at(static_cast<size_t>(shutdown.stage())), advanced ? "true" : "false",
                shutdown.time_left(now), shutdown.ended_by(), static_cast<long long>(shutdown.duration(now)));
  }
  std::puts("]");
}
