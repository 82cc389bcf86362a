// The container engines that we know. Each takes Docker's commands and most of its flags.
#pragma once

#include <array>
#include <string_view>

namespace contained {

// Each list has a space on both sides of each word.
struct Engine {
  std::string_view name;      // for messages
  std::string_view programs;  // the names of its clients
  // The flags that say where its containers are, and that it also takes after `run`. The cleanup needs them too.
  std::string_view location_flags;
  bool reports_out_of_memory;  // as an `oom` event
};

inline constexpr std::array<Engine, 2> kEngines{{
    {"docker", " docker ", "", true},
    {"podman", " podman podman-remote ",
     " cgroup-manager cni-config-dir conmon connection db-backend events-backend identity imagestore module namespace"
     " network-config-dir remote root runroot runtime runtime-flag ssh storage-driver storage-opt tmpdir"
     " transient-store url volumepath ",
     false},
}};

}  // namespace contained
