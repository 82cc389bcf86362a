#include "core/ladder.h"

#include <utility>

namespace contained {
namespace {

constexpr int kShortestPauseMs = 2000;

}  // namespace

Ladder& Ladder::allow_extension(bool of_stdin_grace, bool of_term_grace) {
  extends_stdin_ = of_stdin_grace;
  extends_term_ = of_term_grace;
  return *this;
}

void Ladder::change_graces(std::optional<int> stdin_grace_ms, std::optional<int> term_grace_ms) {
  stdin_grace_ms_ = stdin_grace_ms.value_or(stdin_grace_ms_);
  term_grace_ms_ = term_grace_ms.value_or(term_grace_ms_);
  allow_extension(extends_stdin_ && !stdin_grace_ms, extends_term_ && !term_grace_ms);
  if (rung_ == Rung::kStdin && stdin_grace_ms) deadline_ = entered_at_ + *stdin_grace_ms;
  if (rung_ == Rung::kTerm && term_grace_ms) deadline_ = entered_at_ + *term_grace_ms;
}

void Ladder::enter(Rung rung, int64_t now, int patience_ms) {
  rung_ = rung;
  entered_at_ = last_seen_at_ = now;
  has_paused_ = false;
  deadline_ = now + patience_ms;
}

void Ladder::start(int64_t now, bool asked) {
  if (rung_ != Rung::kOpen) return;
  asked_ = asked;
  started_at_ = now;
  enter(Rung::kStdin, now, stdin_grace_ms_);
}

void Ladder::skip_graces(int64_t now) {
  start(now, true);
  if (rung_ < Rung::kKill) enter(Rung::kKill, now, kill_deadline_ms_);
}

void Ladder::postpone(int64_t now) {
  if (rung_ == Rung::kStdin) enter(Rung::kStdin, now, std::max(stdin_grace_ms_, kLeastPostponementMs));
}

bool Ladder::is_extensible() const {
  return (rung_ == Rung::kStdin && extends_stdin_) || (rung_ == Rung::kTerm && extends_term_);
}

void Ladder::extend(int64_t now) {
  if (!is_extensible()) return;
  if (!extended_until_) extended_until_ = entered_at_ + kLongestExtensionMs;
  deadline_ = std::max(deadline_, std::min(now + kDefaultGraceMs, *extended_until_));
}

void Ladder::discount_pause(int64_t now) {
  const int64_t gap_ms = now - std::exchange(last_seen_at_, now);
  if ((rung_ != Rung::kStdin && rung_ != Rung::kTerm) || gap_ms < kShortestPauseMs || has_paused_) return;
  has_paused_ = true;
  deadline_ += gap_ms;
  entered_at_ += gap_ms;
  if (extended_until_) *extended_until_ += gap_ms;
}

void Ladder::renew_kill_deadline(int64_t now) {
  if (rung_ == Rung::kKill) enter(Rung::kKill, now, kill_deadline_ms_);
}

bool Ladder::climb(int64_t now, bool stdin_served) {
  if (time_left(now) != 0 && !(rung_ == Rung::kStdin && stdin_served)) return false;
  if (rung_ == Rung::kKill) {
    rung_ = Rung::kGivenUp;
  } else if (rung_ == Rung::kStdin && term_grace_ms_ > 0) {
    enter(Rung::kTerm, now, term_grace_ms_);
  } else {
    enter(Rung::kKill, now, kill_deadline_ms_);
  }
  return true;
}

int Ladder::time_left(int64_t now) const {
  return rung_ == Rung::kOpen || rung_ == Rung::kGivenUp ? kForever : time_until(deadline_, now);
}

Graces Ladder::graces_left(int64_t now) const {
  if (rung_ == Rung::kOpen) return {stdin_grace_ms_, term_grace_ms_};
  if (rung_ == Rung::kStdin) return {time_left(now), term_grace_ms_};
  return {0, rung_ == Rung::kTerm ? time_left(now) : 0};
}

const char* Ladder::ended_by() const {
  if (rung_ >= Rung::kKill) return "kill";
  if (rung_ == Rung::kTerm) return "term";
  return asked_ ? "stdin" : "itself";
}

}  // namespace contained
