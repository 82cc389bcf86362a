// One blocking wait for everything that the keeper, the wrapper and the guard react to.
#pragma once

#include <memory>
#include <vector>

#include "core/clock.h"
#include "core/process.h"

namespace contained {

struct Event {
  enum class Kind { kReadable, kHangUp, kExit, kSignal, kActivity };
  Kind kind;
  int signal = 0;
  bool from_terminal = false;  // the signal went to the whole foreground group, where the OS tells
};

class Events {
 public:
  Events();
  ~Events();
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;

  // kReadable whenever `fd` has data or has ended. One descriptor at a time; -1 stops it.
  void watch_readable(int fd);

  // kHangUp, once, when no writer of this pipe or socket is left, even with data unread. Consumes nothing.
  void watch_hang_up(int fd);

  // kExit, once, when the process ends. Where the kernel cannot tell us, it is polled only if `may_poll`.
  void watch_exit(ProcessId process, bool may_poll);

  // kExit, once, for a process that had ended before it could be watched.
  void raise_exit();

  // kSignal for each of these, which the caller has blocked.
  void watch_signals(const std::vector<int>& signals);

  // kActivity whenever the process forks, execs or exits. False if the OS cannot do that, or will not.
  bool watch_activity(int pid);

  // Linux alone has this: kActivity, once, when either of a cgroup's files differs from when it was last read. -1
  // stands for no file.
  void watch_changes(int first, int second);

  // May return early with no event.
  std::vector<Event> wait(int timeout_ms);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace contained
