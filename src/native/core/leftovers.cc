#include "core/leftovers.h"

#include "core/attempt.h"

namespace contained {
namespace {

constexpr int kGraceIntervalMs = 10;
constexpr int kKillIntervalMs = 2;

}  // namespace

void shut_down(Leftovers& leftovers, Shutdown shutdown) {
  using Stage = Shutdown::Stage;
  shutdown.start(now_ms(), true);
  for (bool any_left = true; shutdown.stage() != Stage::kGivenUp;) {
    attempt([&] { any_left = leftovers.find(); });
    if (!any_left) return;
    shutdown.discount_pause(now_ms());
    attempt([&] {
      if (shutdown.is_extensible() && leftovers.are_finishing()) shutdown.extend(now_ms());
    });
    const bool advanced = shutdown.advance(now_ms(), false);
    attempt([&] {
      // Only once, so that what a handler starts in order to clean up is left to work.
      if (advanced && shutdown.stage() == Stage::kTerm) leftovers.terminate();
      if (shutdown.stage() >= Stage::kKill) leftovers.kill();
    });
    sleep_ms(shutdown.stage() >= Stage::kKill ? kKillIntervalMs : kGraceIntervalMs);
  }
}

}  // namespace contained
