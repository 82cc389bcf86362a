#include "guard/guard.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

#include "core/attempt.h"
#include "core/shutdown.h"
#include "guard/platform.h"
#include "protocol/watch_order.h"

namespace contained {
namespace {

constexpr int kGiveUpMs = 2000;
constexpr int kRetryMs = 10;
constexpr int kWatchIntervalMs = 100;
constexpr int kWorkIntervalMs = 250;
// The least that filters get, since their input ends only with the server.
constexpr int kFilterGraceMs = 2000;
// For a server that has begun to exit, so that its own exit code stands.
constexpr int kExitAllowanceMs = 1000;
constexpr int kExitGraceOver = 1;

bool answer_or(bool fallback, GuardPlatform& platform, bool (GuardPlatform::*question)()) {
  attempt([&] { fallback = (platform.*question)(); });
  return fallback;
}

struct Guard {
  explicit Guard(const GuardOptions& options)
      : grace_ms(options.grace_ms),
        grace_given(options.grace_given),
        keeper(options.keeper),
        platform(create_guard_platform(options)) {}

  void serve(const std::function<void()>& notify) {
    bool gone = false;
    while (!attempt([&] { gone = platform->wait_for_harness_to_go(); })) sleep_ms(kRetryMs);
    if (!gone) return;
    grace_over_at = now_ms() + grace_ms;
    {
      const std::lock_guard<std::mutex> lock(mutex);
      attempt([&] { platform->find(); });  // now, as their parents may not last the grace
    }
    notify();
    wait_out_grace();
    while (tree_is_closing()) sleep_ms(kWatchIntervalMs);
    if (end_helpers()) end_filters();
    if (exiting) sleep_ms(kExitAllowanceMs);
    end_own_process(kExitGraceOver);
  }

  void wait_out_grace() {
    Shutdown grace(time_until(grace_over_at, now_ms()), 0);
    grace.allow_extension(!grace_given, false).start(now_ms(), true);
    while (!grace.advance(now_ms(), false)) {
      if (grace.is_extensible()) {
        const std::lock_guard<std::mutex> lock(mutex);
        if (answer_or(false, *platform, &GuardPlatform::is_server_finishing)) grace.extend(now_ms());
      }
      sleep_ms(std::min(grace.time_left(now_ms()), kWorkIntervalMs));
      grace.discount_pause(now_ms());
    }
  }

  bool tree_is_closing() { return answer_or(false, *platform, &GuardPlatform::tree_is_closing); }

  // True if there are filters, which it leaves.
  bool end_helpers() {
    const std::lock_guard<std::mutex> lock(mutex);
    end_descendants(0);
    attempt([&] { hand_over_daemons(); });
    return platform->has_filters();
  }

  void hand_over_daemons() {
    if (std::exchange(has_handed_over, true)) return;
    const Sparing& sparing = platform->sparing();
    start_watcher(keeper, {in_use_among(sparing.spared()), sparing.rules().owner, sparing.rules().policy, {}});
  }

  void end_filters() {
    const std::lock_guard<std::mutex> lock(mutex);
    const int64_t due = grace_over_at;
    const int rest_of_grace = due == 0 ? grace_ms : time_until(due, now_ms());
    if (answer_or(true, *platform, &GuardPlatform::release_filters))
      end_descendants(std::max(rest_of_grace, kFilterGraceMs));
  }

  void end_descendants(int patience_ms) {
    Shutdown shutdown(patience_ms, kTermGraceMs, kGiveUpMs);
    shut_down(*platform, shutdown.allow_extension(!grace_given && patience_ms > 0, !grace_given));
  }

  const int grace_ms;
  const bool grace_given;
  const std::string keeper;
  const std::unique_ptr<GuardPlatform> platform;
  std::mutex mutex;
  bool has_handed_over = false;
  std::atomic<int64_t> grace_over_at{0};
  std::atomic<bool> exiting{false};
};

// Never freed: its thread runs until the process ends.
std::atomic<Guard*> active_guard{nullptr};

}  // namespace

void start_guard(const GuardOptions& options, std::function<void()> on_harness_gone) {
  auto* guard = new Guard(options);
  active_guard = guard;
  std::thread(&Guard::serve, guard, std::move(on_harness_gone)).detach();
}

void finish_guard() {
  Guard* guard = active_guard;
  if (guard == nullptr || !answer_or(false, *guard->platform, &GuardPlatform::harness_has_gone)) return;
  guard->exiting = true;
  // Later 'exit' listeners may still write, so the filters keep their input until no JavaScript is left to run.
  if (!guard->tree_is_closing() && guard->end_helpers()) std::atexit([] { active_guard.load()->end_filters(); });
}

}  // namespace contained
