#include "protocol/watch_order.h"

#include <algorithm>

#include "core/containment.h"
#include "core/roles.h"
#include "protocol/message.h"

namespace contained {

std::vector<std::string> to_argv(const WatchOrder& order) {
  std::vector<std::string> words{kKeeperName, std::string(kWatchCommand)};
  words = with_processes(with_processes(words, {order.owner}), order.daemons);
  words.emplace_back("--");
  for (const std::string& flag : order.policy.flags()) words.push_back(flag);
  if (order.term_grace_ms) words.push_back("--term-grace-ms=" + std::to_string(*order.term_grace_ms));
  return words;
}

WatchOrder to_watch_order(const std::vector<std::string>& words) {
  const auto divider = std::find(words.begin(), words.end(), "--");
  if (divider == words.end()) throw ProtocolError("a watcher was given no flags");
  const Message ids(words.begin(), divider);
  const Containment containment = parse_containment({divider + 1, words.end()});
  WatchOrder order{{}, process_field(ids, 0), containment.daemons, containment.given_term_grace_ms()};
  for (size_t i = 2; i < ids.size(); i += 2) order.daemons.push_back(process_field(ids, i));
  return order;
}

}  // namespace contained
