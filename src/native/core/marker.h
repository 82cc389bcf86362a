// The one variable that a root gets on top of its environment:
//
//   SPAWN_CONTAINED=1:<tree id>:<owner pid>:<owner start>:<pid namespace>:<kill|spare>:<label>
//   SPAWN_CONTAINED=2:<tree id>:<owner pid>:<owner start>:<pid namespace>:<auto|auto-asked>{/<name>}:<label>
//
// The first field is the format's version. `auto-asked` stands for DaemonPolicy::root_asked. The label comes last
// because it may hold colons. A tree id may end in @<resource group>, which is where the root starts: the creator's
// own, unless the tree has a cgroup.
#pragma once

#include <string>
#include <string_view>

#include "core/daemon_policy.h"
#include "core/process.h"

namespace contained {

inline constexpr std::string_view kMarkerPrefix = "SPAWN_CONTAINED=";

// The whole NAME=value pair, for a new tree.
std::string create_marker(ProcessId owner, const DaemonPolicy& policy, const std::string& label);

ProcessId owner_in(const std::string& marker);
std::string with_resource_group(std::string marker, uint64_t resource_group);
std::string without_label(const std::string& marker);

}  // namespace contained
