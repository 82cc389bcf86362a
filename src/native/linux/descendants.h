// Listing what descends from this process. Either list can miss a process that forks or dies while it is being read.
#pragma once

#include <functional>
#include <vector>

#include "common/process.h"

namespace contained {

// Zombies included, oldest first. Until we reap one, its pid is safe to signal.
std::vector<int> own_children();

// Parents before their children, without zombies. A process that `accept` refuses is left out with all below it.
// A child of ours that /proc hides has a `start` of 0.
std::vector<Process> own_descendants(const std::function<bool(const Process&)>& accept);

}  // namespace contained
