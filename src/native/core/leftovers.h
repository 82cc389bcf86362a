// Ends processes that no keeper holds, by looking for them again and again: for the guard, the sweep, the watcher and
// `reap`. A keeper has its own loop, since it is told of each exit and has an owner to serve meanwhile.
#pragma once

#include "core/shutdown.h"

namespace contained {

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

// Blocks until nothing is left, or the shutdown has given up.
void shut_down(Leftovers& leftovers, Shutdown shutdown);

}  // namespace contained
