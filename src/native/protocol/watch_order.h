// What a watcher is told on its command line: see keeper/watcher.h. A watcher may come from a later release than
// whoever starts it, so this form must not change.
//
//   watch <owner pid> <owner start> {<pid> <start>} -- {<flag>}
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/daemon_policy.h"
#include "core/process.h"

namespace contained {

struct WatchOrder {
  std::vector<ProcessId> daemons;
  ProcessId owner;
  DaemonPolicy policy;
  std::optional<int> term_grace_ms;  // if the caller gave one
};

std::vector<std::string> to_argv(const WatchOrder& order);

// Takes the words after `watch`, and throws if they are no order.
WatchOrder to_watch_order(const std::vector<std::string>& words);

// Does nothing for an order without daemons. POSIX and Windows each implement it. Throws SystemError.
void start_watcher(const std::string& executable, const WatchOrder& order);

}  // namespace contained
