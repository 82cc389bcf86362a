// What `spawn-contained ps` asks about trees that nobody holds. The answers come from the rules that `reap` acts on.
#pragma once

#include <vector>

#include "core/orphans.h"

namespace contained {

// For each tree, the processes that its marker proves to be members.
std::vector<std::vector<ProcessId>> find_members(const std::vector<OrphanedTree>& trees);

// Those of its `members` that a shutdown would spare.
std::vector<Spared> find_spared(const OrphanedTree& tree);

}  // namespace contained
