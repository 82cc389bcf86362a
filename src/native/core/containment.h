// The containment options, and the flags that carry them to the keeper and the wrapper.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cstdint>
#include "core/daemon_policy.h"
#include "core/number.h"
#include "core/shutdown.h"

namespace contained {

inline bool read_whole_number(std::string_view value, int& number) {
  number = parse_number<int>(value).value_or(-1);
  return number >= 0;
}

inline bool read_choice(std::string_view value, std::string_view off, std::string_view on, bool& choice) {
  choice = value == on;
  return choice || value == off;
}

// The limits on a whole tree. 0 is no limit.
struct Limits {
  uint64_t memory_bytes = 0;
  uint64_t tasks = 0;
  uint64_t cpu_percent = 0;  // of one core

  bool any() const { return memory_bytes > 0 || tasks > 0 || cpu_percent > 0; }

  // False unless it is one of ours, with a value that fits.
  bool take(std::string_view flag);
};

// The limit that a tree has passed, by its name in a report. Empty for none.
using LimitHit = std::string_view;
inline constexpr LimitHit kMemoryLimit = "memory";
inline constexpr LimitHit kTaskLimit = "tasks";

// For the wrapper's stderr.
inline constexpr const char* kLimitRefused = "a limit cannot be enforced here (see 'spawn-contained doctor'): ";
std::string explain_limit_hit(LimitHit hit);

inline constexpr const char* kOwnerIsWrapperFlag = "--owner-is-wrapper";
inline constexpr const char* kNoServerFlag = "--no-server";
inline constexpr const char* kCancelSignalFlag = "--cancel-signal=";

// The flags are stored in users' configs, so none may ever go or change its meaning.
struct Containment {
  int stdin_grace_ms = kDefaultGraceMs;
  int term_grace_ms = kDefaultGraceMs;
  bool stdin_grace_given = false;
  bool term_grace_given = false;
  bool keep_after_root = false;
  DaemonPolicy daemons;
  bool pid_namespace = false;
  bool share_terminal = false;
  bool tracker_only = false;  // holds the tree as macOS does, so that Linux can test that code
  // The next three come from our own code, never from a user.
  bool owner_is_wrapper = false;
  bool is_server = true;  // what a server leaves behind is a leak, and what another command leaves may be its work
  int cancel_signal = 0;  // a wrapper that gets this signal, or is killed, cancels its whole tree with it
  std::string label;
  Limits limits;

  bool spares_daemons() const { return daemons.mode == Daemons::kSpare; }

  std::optional<int> given_term_grace_ms() const {
    return term_grace_given ? std::optional(term_grace_ms) : std::nullopt;
  }

  // False unless it is one of ours, with a value that fits.
  bool take(std::string_view flag) {
    if (flag == "--share-terminal") return share_terminal = true;
    if (flag == "--tracker-only") return tracker_only = true;
    if (flag == kOwnerIsWrapperFlag) return owner_is_wrapper = true;
    if (flag == kNoServerFlag) {
      is_server = false;
      return true;
    }
    const std::string_view name = flag.substr(0, flag.find('=') + 1);
    const std::string_view value = flag.substr(name.size());
    if (name == "--stdin-grace-ms=") return stdin_grace_given = read_whole_number(value, stdin_grace_ms);
    if (name == "--term-grace-ms=") return term_grace_given = read_whole_number(value, term_grace_ms);
    if (name == "--on-root-exit=") return read_choice(value, "close", "keep", keep_after_root);
    if (name == "--isolation=") return read_choice(value, "default", "namespace", pid_namespace);
    if (name == kCancelSignalFlag) return read_whole_number(value, cancel_signal);
    if (name == "--label=") label = value;
    return name == "--label=" || daemons.take(flag) || limits.take(flag);
  }
};

// `env` is the root's. Throws std::invalid_argument, naming the first flag that it does not know.
Containment parse_containment(const std::vector<std::string>& flags, const std::vector<std::string>& env = {});

// The flags that only the wrapper takes: see wrapper/relaying.h. They are stored too.
struct SleepOptions {
  int idle_timeout_ms = 0;
  bool restarts = false;
  std::string node;   // tried before the PATH's
  std::string relay;  // its script

  bool needs_relay() const { return idle_timeout_ms > 0 || restarts; }

  // False unless it is one of these, with a value that fits.
  bool take(std::string_view flag);
};

// How the wrapper treats its command. Stored too.
struct CommandOptions {
  bool ignores_stdin_end = false;
  bool verbatim = false;  // Windows does not quote the arguments
  std::string argv0;
  // For the synchronous functions, which never store them.
  int harness = 0;     // its pid, where we would otherwise have to find it
  int report_fd = -1;  // see wrapper/start_report.h

  // False unless it is one of these, with a value that fits.
  bool take(std::string_view flag);
};

// What follows `run` on the wrapper's command line: flags, an optional "--", then the command.
struct WrapperArguments {
  std::vector<std::string> flags;         // those of `containment`
  std::vector<std::string> option_flags;  // those of `options`
  Containment containment;
  SleepOptions sleep;
  CommandOptions options;
  std::vector<std::string> command;

  std::vector<std::string> argv() const;

  // A server reads its requests from stdin, and ends when that does. `is_fed` says whether stdin is a pipe or a socket.
  bool is_server(bool is_fed) const { return is_fed && !options.ignores_stdin_end; }

  // `flags`, and what a keeper has to know of the wrapper.
  std::vector<std::string> keeper_flags(bool is_fed) const;
};

// A command whose stdin is a terminal shares it, for Ctrl+C, job control and resizing. Throws std::invalid_argument.
WrapperArguments parse_wrapper_arguments(const std::vector<std::string>& words, bool is_at_terminal);

// The wrapper's own exit codes, as env(1) has them.
inline constexpr int kExitWrapperFailed = 125;
inline constexpr int kExitCannotRun = 126;
inline constexpr int kExitNotFound = 127;

// Stands for the call that failed with ENOENT, if the command's file exists.
inline constexpr const char* kInterpreterCall = "execve of an interpreter";

// The likely cause of an ENOENT from `call`, and its remedy.
std::string explain_missing_command(std::string_view file, const std::vector<std::string>& env, std::string_view call);

// Replaces control characters, for a user's text that goes to a terminal.
std::string printable(std::string_view text);

}  // namespace contained
