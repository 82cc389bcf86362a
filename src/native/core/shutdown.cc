#include "core/shutdown.h"

#include "core/attempt.h"

namespace contained {
namespace {

constexpr int kGraceIntervalMs = 10;
constexpr int kKillIntervalMs = 2;

}  // namespace

void shut_down(Leftovers& leftovers, Ladder ladder) {
  using Rung = Ladder::Rung;
  ladder.start(now_ms(), true);
  for (bool any_left = true; ladder.rung() != Rung::kGivenUp;) {
    attempt([&] { any_left = leftovers.find(); });
    if (!any_left) return;
    ladder.discount_pause(now_ms());
    attempt([&] {
      if (ladder.is_extensible() && leftovers.are_finishing()) ladder.extend(now_ms());
    });
    const bool climbed = ladder.climb(now_ms(), false);
    attempt([&] {
      // Only once, so that what a handler starts in order to clean up is left to work.
      if (climbed && ladder.rung() == Rung::kTerm) leftovers.terminate();
      if (ladder.rung() >= Rung::kKill) leftovers.kill();
    });
    sleep_ms(ladder.rung() >= Rung::kKill ? kKillIntervalMs : kGraceIntervalMs);
  }
}

}  // namespace contained
