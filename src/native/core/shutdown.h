// The stages that end a tree: the end of stdin, SIGTERM, and SIGKILL.
#pragma once

#include <optional>

#include "core/clock.h"

namespace contained {

// How long SIGKILL gets before the survivors are reported.
inline constexpr int kKillDeadlineMs = 5000;

// However short the stdin grace, a postponement lasts until the next look at the tree.
inline constexpr int kLeastPostponementMs = 250;

inline constexpr int kDefaultGraceMs = 2000;

// The longest that extend() keeps the shutdown waiting, over both graces.
inline constexpr int kLongestExtensionMs = 30'000;

struct Graces {
  int stdin_ms = 0;
  int term_ms = 0;
};

// A state machine that says which stage is due. It is told the time, and touches nothing.
class Shutdown {
 public:
  enum class Stage { kOpen, kStdin, kTerm, kKill, kGivenUp };

  // A `term_grace_ms` of 0 leaves that stage out.
  Shutdown(int stdin_grace_ms, int term_grace_ms, int kill_deadline_ms = kKillDeadlineMs)
      : stdin_grace_ms_(stdin_grace_ms), term_grace_ms_(term_grace_ms), kill_deadline_ms_(kill_deadline_ms) {}

  // Says which graces are defaults, and so can be extended. A grace that the caller gave is a deadline.
  Shutdown& allow_extension(bool of_stdin_grace, bool of_term_grace);

  // Replaces each grace that is given, and makes it a deadline. One that is running counts from when it began.
  void change_graces(std::optional<int> stdin_grace_ms, std::optional<int> term_grace_ms);

  // Only the first call counts. `asked` is false when the root's own exit is the cause.
  void start(int64_t now, bool asked);

  void skip_graces(int64_t now);

  // Restarts the stdin grace, for output that is still on its way. It does nothing in any other stage.
  void postpone(int64_t now);

  // For a tree that is still finishing its work: a default grace begins again.
  bool is_extensible() const;
  void extend(int64_t now);

  // Call this at least once a second. A much longer gap means that we were stopped, most likely together with the tree,
  // so that time does not count against a grace. Only one gap in each grace is forgiven.
  void discount_pause(int64_t now);

  // Gives SIGKILL its whole time again, after a wait for something else.
  void renew_kill_deadline(int64_t now);

  // Advances one stage if that is due, and says whether it did. `stdin_served` ends the first stage early.
  bool advance(int64_t now, bool stdin_served);

  Stage stage() const { return stage_; }

  // Milliseconds until advance() is next due, or kForever.
  int time_left(int64_t now) const;

  // How much of each grace is left.
  Graces graces_left(int64_t now) const;

  // For the report on a tree that is empty now.
  const char* ended_by() const;
  int64_t duration(int64_t now) const { return stage_ == Stage::kOpen ? 0 : now - started_at_; }

 private:
  void enter(Stage stage, int64_t now, int patience_ms);

  int stdin_grace_ms_;
  int term_grace_ms_;
  int kill_deadline_ms_;
  Stage stage_ = Stage::kOpen;
  bool asked_ = false;
  int64_t started_at_ = 0;
  int64_t deadline_ = 0;
  int64_t entered_at_ = 0;
  int64_t last_seen_at_ = 0;
  std::optional<int64_t> extended_until_;
  bool extends_stdin_ = false;
  bool extends_term_ = false;
  bool has_paused_ = false;
};

// Processes that no keeper holds, as the guard, the sweep, the watcher and `reap` end them.
// Each of these may throw when memory or descriptors run short, and is then tried again.
class Leftovers {
 public:
  virtual ~Leftovers() = default;

  // Looks again, and says whether any process is left to end. The other three act on what it found.
  virtual bool find() = 0;

  // Whether they have written files, or passed output to a reader, since the last call.
  virtual bool are_finishing() { return false; }

  virtual void terminate() {}
  virtual void kill() = 0;
};

// Looks again and again, until nothing is left or the shutdown has given up. A keeper has its own loop, since it is
// told of each exit and has an owner to serve meanwhile.
void shut_down(Leftovers& leftovers, Shutdown shutdown);

}  // namespace contained
