// Trees inside trees. A tree with a live keeper is that keeper's business, so what is outside it signals only the
// keeper. A keeper is known by its command line. That is a mere hint, but all that it earns a process is patience.
#pragma once

#include <csignal>
#include <set>
#include <string_view>
#include <vector>

#include "core/process.h"

namespace contained {

// A keeper's first two arguments. Once its shutdown has started, it overwrites the second for guards below it to see.
inline constexpr const char* kKeeperName = "spawn-contained-keeper";
inline constexpr std::string_view kRoleKeeping = "keep";
inline constexpr std::string_view kRoleClosing = "shut";

// From an outer keeper that is running out of time: end the stdin grace now or, if it is over, pass this on.
inline constexpr int kHurrySignal = SIGALRM;

bool is_keeper(const Process& process);

struct InnerTrees {
  std::vector<ProcessId> keepers;  // the outermost ones
  std::set<int> pids;              // of those, their wrappers, and all that is below them
};

InnerTrees find_inner_trees(const std::vector<Process>& members);

// The pids of all inner keepers and their wrappers, which would pass a signal on or take it for an order.
std::set<int> find_keepers_and_wrappers(const std::vector<Process>& members);

// In a keeper: `role` is its second argument, as main() got it.
void remember_role(char* role);
void show_closing();

// Whether the nearest keeper above this process is shutting down, and will end this process with the rest.
bool is_in_closing_tree(bool tree_spares_daemons);

}  // namespace contained
