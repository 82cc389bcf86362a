// Starting a keeper or a watcher, for the addon and the wrapper.
#pragma once

#include <string>
#include <vector>

#include "os/posix/descriptor.h"
#include "os/posix/sweep.h"
#include "protocol/message.h"
#include "protocol/watch_order.h"

namespace contained {

// In the list of the root's descriptors: /dev/null at 0, 1 and 2, and nothing further up.
inline constexpr int kNoDescriptor = -1;

inline std::vector<int> no_stdio() { return {kNoDescriptor, kNoDescriptor, kNoDescriptor}; }

// What an owner needs in order to finish a keeper's work.
struct LostKeeper {
  LostTree tree;
  std::string executable;
  std::optional<int> term_grace_ms;
};

struct StartedKeeper {
  int pid = 0;  // a child of the caller, who must reap it
  Descriptor lifeline;
  ProcessId root;
  TreeSetup setup;
  LostKeeper if_lost;  // to be swept, if the lifeline ends without `closed`
};

// Returns once the root has exec'd. The root gets `descriptors[n]` as its descriptor n, and no others.
// If anything throws, nothing is left running or open.
StartedKeeper start_keeper(const std::string& executable, const std::vector<int>& descriptors, const Request& request);

// For a tree whose keeper was killed. Sweeps it, and starts a watcher for the daemons that are in use. The report's
// survivors include what is doubtful.
ShutdownReport sweep_for(const LostKeeper& lost);

// Sends a short message without blocking. It is lost only on a keeper that has gone or has long stopped reading.
void tell_keeper(int lifeline, const Message& message);

// Blocks until a keeper, whose lifeline has ended, is gone.
void reap_keeper(int pid);

}  // namespace contained
