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

// The words after `watch`. The second throws for words that are no order.
std::vector<std::string> to_words(const WatchOrder& order);
WatchOrder to_watch_order(const std::vector<std::string>& words);

}  // namespace contained
