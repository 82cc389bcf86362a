#include "wrapper/relaying.h"

#include <algorithm>
#include <climits>
#include <cstdio>

#include "container/cleanup.h"
#include "core/fields.h"
#include "core/shutdown.h"

namespace contained {
namespace {

// As in src/ts/relay/wrapper.ts. An npm upgrade can replace the relay under a sleeping wrapper.
constexpr const char* kRelayVersion = "1";

std::string encode_list(const char* name, Message fields) {
  fields.insert(fields.begin(), name);
  return encode(fields);
}

// A grace each for the tree and for the harness to read the last output, a container's cleanup, and time to spare.
int patience_for(const WrapperArguments& arguments) {
  const Containment& containment = arguments.containment;
  const bool has_default = !containment.stdin_grace_given || !containment.term_grace_given;
  const int extensions = has_default ? 2 * kLongestExtensionMs : 0;
  const int64_t graces = (2 * int64_t{containment.stdin_grace_ms}) + containment.term_grace_ms + extensions;
  const int cleanup = find_container_run(arguments.command.front(), arguments.command, {}) ? kCleanupDeadlineMs : 0;
  return static_cast<int>(std::min<int64_t>(graces + cleanup + (int64_t{2} * kKillDeadlineMs), INT_MAX));
}

RelayReport run_on_any_node(const SleepOptions& sleep, RelayLaunch launch, RelayRunner& runner) {
  for (const std::string& node : {sleep.node, std::string("node")}) {
    if (node.empty()) continue;
    launch.argv = {node, sleep.relay};
    RelayReport report = runner.run(launch);
    if (report.ready) return report;
  }
  return {};
}

}  // namespace

void complain(const std::string& text) { std::fprintf(stderr, "spawn-contained: %s\n", text.c_str()); }

void RelayReport::read(std::string_view bytes) {
  unread_ += bytes;
  while (const auto message = take_message(unread_)) {
    if (message->front() == "ready") ready = true;
    if (message->front() == "sleep") state = message->back();
    if (message->front() != "exit") continue;
    status = {int_field(*message, 1), int_field(*message, 2)};
    has_closed_asleep = message->back() == "asleep";
  }
}

std::optional<ExitStatus> run_relays(const WrapperArguments& arguments, const std::vector<std::string>& env,
                                     RelayRunner& runner) {
  SleepOptions sleep = arguments.sleep;
  if (sleep.relay.empty()) sleep.relay = runner.own_relay();
  RelayLaunch launch;
  launch.patience_ms = patience_for(arguments);
  // NODE_OPTIONS and its like are meant for the server.
  for (const std::string& pair : env) {
    if (!starts_with(pair, "NODE_")) launch.env.push_back(pair);
  }
  Message flags = arguments.flags;
  flags.insert(flags.end(), arguments.option_flags.begin(), arguments.option_flags.end());
  flags.push_back("--idle-timeout=" + std::to_string(arguments.sleep.idle_timeout_ms) + "ms");
  if (arguments.sleep.restarts) flags.emplace_back("--on-server-exit=restart");
  const std::string call =
      encode_list("flags", flags) + encode_list("command", arguments.command) + encode_list("env", env);

  for (std::string state;;) {
    launch.orders = call + encode({"serve", kRelayVersion, state});
    const RelayReport report = run_on_any_node(sleep, launch, runner);
    if (report.status) return report.status;
    if (report.state) {
      state = *report.state;
      if (const auto ending = runner.await_input()) return ending;
    } else if (!report.ready && state.empty()) {
      complain("cannot run the relay on Node, so this server is contained, but will neither sleep nor restart");
      return std::nullopt;
    } else {
      complain(report.ready ? "the relay was killed, which ends the server's tree"
                            : "cannot wake the server, since the relay no longer runs on Node. Start it again");
      return ExitStatus{kExitWrapperFailed, 0};
    }
  }
}

}  // namespace contained
