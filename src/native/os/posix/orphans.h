// What `spawn-contained ps` asks about trees that nobody holds. The answers come from the rules that `reap` acts on.
#pragma once

#include <vector>

#include "core/orphans.h"
#include "os/posix/sweep.h"

namespace contained {

// The rules by which such a tree is tracked and spared.
LostTree to_lost_tree(const OrphanedTree& tree);

// For each tree, the processes that its marker proves to be members.
std::vector<std::vector<ProcessId>> find_members(const std::vector<OrphanedTree>& trees);

// For each of these processes, the pids that can write to its stdin, as far as we may see. It reads every descriptor of
// every process.
std::vector<std::vector<int>> find_stdin_holders(const std::vector<int>& pids);

}  // namespace contained
