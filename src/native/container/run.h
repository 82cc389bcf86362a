// A command that runs a container in the foreground: `[env ...] ENGINE [flags] [container] run`, without -d.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "container/engines.h"
#include "core/containment.h"
#include "core/process.h"

namespace contained {

using Words = std::vector<std::string>;

// The label that names a container's tree. See docs/containers.md.
inline constexpr const char* kTreeLabel = "spawn-contained.tree";

struct ContainerRun {
  const Engine* engine = nullptr;
  Words client;         // the words that start another command of the same engine
  Words argv;           // the whole command, with our flags added
  size_t flags_at = 0;  // where those of `run` begin
  std::string image;
  bool removes = false;        // it has --rm
  bool limits_memory = false;  // by our flag
  std::string label;           // NAME=value, once add_labels() has run

  // Labels the container as the tree's, and names the process that is to end it.
  void add_labels(const std::string& marker, ProcessId cleanup_process);
};

// Null unless `file` is an engine's client.
const Engine* find_engine(const std::string& file);

// Whether the command is an engine's client, by itself or behind `env`.
bool calls_engine(const Words& argv);

// Hands each limit to the engine, unless the command has a flag of its own for that.
std::optional<ContainerRun> find_container_run(const std::string& file, const Words& argv, const Limits& limits);

}  // namespace contained
