// Tells our own processes from others, by their command lines. Any process can pose as one of ours, so a role may earn
// a process patience, but never spares it from SIGKILL.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/fields.h"

namespace contained {

// The argv[0] of a keeper and of a watcher.
inline constexpr const char* kKeeperName = "spawn-contained-keeper";

// Our executable is spawn-contained-keeper, and `wrap`'s copy is spawn-contained. Both start with this, even after the
// kernel has shortened them to 15 characters.
inline constexpr std::string_view kExecutablePrefix = "spawn-contained";

inline constexpr const char* kRelayName = "spawn-contained-relay.cjs";

// The argv[1] of a keeper, a watcher and a wrapper. When its shutdown starts, a keeper overwrites "keep" with "shut",
// so that a guard in its tree can tell.
inline constexpr std::string_view kKeepCommand = "keep";
inline constexpr std::string_view kShutCommand = "shut";
inline constexpr std::string_view kWatchCommand = "watch";
inline constexpr std::string_view kRunCommand = "run";

enum class Role { kNone, kKeeper, kWatcher, kWrapper, kRelay };

inline Role role_of(const std::vector<std::string>& argv) {
  if (argv.size() < 2) return Role::kNone;
  if (argv[0] == kKeeperName && (argv[1] == kKeepCommand || argv[1] == kShutCommand)) return Role::kKeeper;
  if (argv[0] == kKeeperName && argv[1] == kWatchCommand) return Role::kWatcher;
  if (argv[1] == kRunCommand && starts_with(base_name(argv[0]), kExecutablePrefix)) return Role::kWrapper;
  return base_name(argv[1]) == kRelayName ? Role::kRelay : Role::kNone;
}

}  // namespace contained
