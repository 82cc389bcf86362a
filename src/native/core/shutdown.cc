#include "core/shutdown.h"

#include <utility>
#include "core/attempt.h"

namespace contained {
namespace {

constexpr int kShortestPauseMs = 2000;

constexpr int kGraceIntervalMs = 10;
constexpr int kKillIntervalMs = 2;

}  // namespace

Shutdown& Shutdown::allow_extension(bool of_stdin_grace, bool of_term_grace) {
  extends_stdin_ = of_stdin_grace;
  extends_term_ = of_term_grace;
  return *this;
}

void Shutdown::change_graces(std::optional<int> stdin_grace_ms, std::optional<int> term_grace_ms) {
  stdin_grace_ms_ = stdin_grace_ms.value_or(stdin_grace_ms_);
  term_grace_ms_ = term_grace_ms.value_or(term_grace_ms_);
  allow_extension(extends_stdin_ && !stdin_grace_ms, extends_term_ && !term_grace_ms);
  if (stage_ == Stage::kStdin && stdin_grace_ms) deadline_ = entered_at_ + *stdin_grace_ms;
  if (stage_ == Stage::kTerm && term_grace_ms) deadline_ = entered_at_ + *term_grace_ms;
}

void Shutdown::enter(Stage stage, int64_t now, int patience_ms) {
  stage_ = stage;
  entered_at_ = last_seen_at_ = now;
  has_paused_ = false;
  deadline_ = now + patience_ms;
}

void Shutdown::start(int64_t now, bool asked) {
  if (stage_ != Stage::kOpen) return;
  asked_ = asked;
  started_at_ = now;
  enter(Stage::kStdin, now, stdin_grace_ms_);
}

void Shutdown::skip_graces(int64_t now) {
  start(now, true);
  if (stage_ < Stage::kKill) enter(Stage::kKill, now, kill_deadline_ms_);
}

void Shutdown::postpone(int64_t now) {
  if (stage_ == Stage::kStdin) enter(Stage::kStdin, now, std::max(stdin_grace_ms_, kLeastPostponementMs));
}

bool Shutdown::is_extensible() const {
  return (stage_ == Stage::kStdin && extends_stdin_) || (stage_ == Stage::kTerm && extends_term_);
}

void Shutdown::extend(int64_t now) {
  if (!is_extensible()) return;
  if (!extended_until_) extended_until_ = entered_at_ + kLongestExtensionMs;
  deadline_ = std::max(deadline_, std::min(now + kDefaultGraceMs, *extended_until_));
}

void Shutdown::discount_pause(int64_t now) {
  const int64_t gap_ms = now - std::exchange(last_seen_at_, now);
  if ((stage_ != Stage::kStdin && stage_ != Stage::kTerm) || gap_ms < kShortestPauseMs || has_paused_) return;
  has_paused_ = true;
  deadline_ += gap_ms;
  entered_at_ += gap_ms;
  if (extended_until_) *extended_until_ += gap_ms;
}

void Shutdown::renew_kill_deadline(int64_t now) {
  if (stage_ == Stage::kKill) enter(Stage::kKill, now, kill_deadline_ms_);
}

bool Shutdown::advance(int64_t now, bool stdin_served) {
  if (time_left(now) != 0 && !(stage_ == Stage::kStdin && stdin_served)) return false;
  if (stage_ == Stage::kKill) {
    stage_ = Stage::kGivenUp;
  } else if (stage_ == Stage::kStdin && term_grace_ms_ > 0) {
    enter(Stage::kTerm, now, term_grace_ms_);
  } else {
    enter(Stage::kKill, now, kill_deadline_ms_);
  }
  return true;
}

int Shutdown::time_left(int64_t now) const {
  return stage_ == Stage::kOpen || stage_ == Stage::kGivenUp ? kForever : time_until(deadline_, now);
}

Graces Shutdown::graces_left(int64_t now) const {
  if (stage_ == Stage::kOpen) return {stdin_grace_ms_, term_grace_ms_};
  if (stage_ == Stage::kStdin) return {time_left(now), term_grace_ms_};
  return {0, stage_ == Stage::kTerm ? time_left(now) : 0};
}

const char* Shutdown::ended_by() const {
  if (stage_ >= Stage::kKill) return "kill";
  if (stage_ == Stage::kTerm) return "term";
  return asked_ ? "stdin" : "itself";
}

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
