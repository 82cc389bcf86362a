// Listing what descends from this process. Either list can miss a process that forks or dies while it is being read.
#pragma once

#include <functional>
#include <vector>

#include "core/process.h"
#include "os/posix/descriptor.h"

namespace contained {

// Zombies included, oldest first. Until we reap one, its pid is safe to signal.
std::vector<int> own_children();

// For one of those. If /proc hides it, its `start` is 0.
Process read_child(int pid);

struct Descendant {
  Process process;  // a child of ours that /proc hides has a `start` of 0
  // Names it even if its pid changes hands within the clock tick of its birth. Not kept once descriptors run short.
  Descriptor directory;

  bool exists() const;
  bool signal(int number) const;
};

// Parents before their children, zombies included. A process that `accept` refuses is left out with all below it.
std::vector<Descendant> own_descendants(const std::function<bool(const Process&)>& accept);

}  // namespace contained
