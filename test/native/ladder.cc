// ladder STDIN_MS TERM_MS KILL_MS STEP@TIME...: takes those steps on a ladder, and prints its state after each as JSON.
#include "core/ladder.h"

#include <array>
#include <cstdio>
#include <string>

using contained::Ladder;

int main(int argc, char** argv) {
  if (argc < 5) return 2;
  constexpr std::array kRungs{"open", "stdin", "term", "kill", "given up"};
  Ladder ladder(std::stoi(argv[1]), std::stoi(argv[2]), std::stoi(argv[3]));
  for (int i = 4; i < argc; ++i) {
    const std::string word = argv[i];
    const std::string step = word.substr(0, word.find('@'));
    const int64_t now = std::stoll(word.substr(step.size() + 1));
    if (step == "close" || step == "exit") ladder.start(now, step == "close");
    if (step == "abandon") ladder.skip_graces(now);
    if (step == "postpone") ladder.postpone(now);
    if (step == "defaults") ladder.allow_extension(true, true);
    if (step == "extend") ladder.extend(now);
    if (step == "wake") ladder.discount_pause(now);
    const bool climbed = (step == "tick" || step == "served") && ladder.climb(now, step == "served");
    std::printf(R"(%c{"rung": "%s", "climbed": %s, "left": %d, "endedBy": "%s", "durationMs": %lld})",
                i == 4 ? '[' : ',', kRungs.at(static_cast<size_t>(ladder.rung())), climbed ? "true" : "false",
                ladder.time_left(now), ladder.ended_by(), static_cast<long long>(ladder.duration(now)));
  }
  std::puts("]");
}
