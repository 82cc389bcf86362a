// A command that runs a container in the foreground: `docker|podman [flags] [container] run`, without -d.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/containment.h"
#include "core/process.h"

namespace contained {

using Words = std::vector<std::string>;

struct ContainerRun {
  Words engine;         // the program's name and its own flags, which say where the container is
  Words argv;           // the whole command, with our flags added
  size_t flags_at = 0;  // where those of `run` begin
  bool is_docker = false;
  bool removes = false;        // it has --rm
  bool limits_memory = false;  // by our flag
  std::string label;           // NAME=value, once it has been claimed

  // Labels the container as the tree's, and names the process that is to end it. See docs/containers.md.
  void claim(const std::string& marker, ProcessId janitor);
};

// Hands each limit to the engine, unless the command has a flag of its own for that.
std::optional<ContainerRun> find_container_run(const std::string& file, const Words& argv, const Limits& limits);

}  // namespace contained
