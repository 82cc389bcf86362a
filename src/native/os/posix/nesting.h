// Trees inside trees. A tree with a live keeper is that keeper's to end, so what is outside it signals only the keeper.
#pragma once

#include <csignal>
#include <set>
#include <vector>

#include "core/process.h"

namespace contained {

// From an outer keeper that is running out of time: end the stdin grace now or, if it is over, pass this on.
inline constexpr int kHurrySignal = SIGALRM;

bool is_keeper(const Process& process);

struct InnerTrees {
  std::vector<ProcessId> keepers;  // the outermost ones
  std::set<int> pids;              // of those, their wrappers, and all that is below them
};

InnerTrees find_inner_trees(const std::vector<Process>& members);

// The members that a signal to the whole tree leaves out, so that each server gets it once: inner keepers, relays, and
// the wrappers of running servers. They would pass it on, or take it for an order.
std::set<int> find_signal_forwarders(const std::vector<Process>& members);

// In a keeper: `command` is its argv[1], which show_closing() overwrites.
void remember_command(char* command);
void show_closing();

// Whether the nearest keeper above this process is shutting down, and will end this process with the rest.
bool is_in_closing_tree(bool tree_spares_daemons);

}  // namespace contained
