#include "os/posix/nesting.h"

#include <unistd.h>

#include <string>

#include "core/process_list.h"
#include "core/roles.h"

namespace contained {
namespace {

static_assert(kKeepCommand.size() == kShutCommand.size());

char* own_command = nullptr;

bool has_role(const Process& process, Role role) { return role_of(read_arguments(process.id.pid)) == role; }

// The name is checked first, since reading every member's arguments would slow a big tree's shutdown.
bool is_wrapper(const Process& process) {
  return starts_with(process.name, kExecutablePrefix) && has_role(process, Role::kWrapper);
}

}  // namespace

bool is_keeper(const Process& process) { return process.sid == process.id.pid && has_role(process, Role::kKeeper); }

InnerTrees find_inner_trees(const std::vector<Process>& members) {
  std::set<int> keepers;
  for (const Process& member : members) {
    if (is_keeper(member)) keepers.insert(member.id.pid);
  }
  const std::set<int> held = with_descendants(keepers, members);
  InnerTrees trees{{}, held};
  for (const Process& keeper : only(keepers, members)) {
    if (held.count(keeper.ppid) > 0) continue;
    trees.keepers.push_back(keeper.id);
    for (const Process& parent : only({keeper.ppid}, members)) {
      if (is_wrapper(parent)) trees.pids.insert(parent.id.pid);
    }
  }
  return trees;
}

std::set<int> find_signal_forwarders(const std::vector<Process>& members) {
  std::set<int> wrappers;
  std::set<int> pids;
  std::set<int> owners;
  for (const Process& member : members) {
    if (is_wrapper(member)) wrappers.insert(member.id.pid);
    if (!is_keeper(member)) continue;
    pids.insert(member.id.pid);
    owners.insert(member.ppid);
  }
  for (const Process& member : members) {
    const bool owns_tree = owners.count(member.id.pid) > 0;
    if (owns_tree && wrappers.count(member.id.pid) > 0) pids.insert(member.id.pid);
    if (wrappers.count(member.ppid) == 0 || !has_role(member, Role::kRelay)) continue;
    pids.insert(member.id.pid);
    if (owns_tree) pids.insert(member.ppid);
  }
  return pids;
}

void remember_command(char* command) { own_command = command; }

void show_closing() {
  if (own_command != nullptr) kShutCommand.copy(own_command, kShutCommand.size());
}

bool is_in_closing_tree(bool tree_spares_daemons) {
  for (auto child = read_process(getpid()); child && child->id.pid != 1;) {
    // In a PID namespace the keeper is out of sight, and its init speaks for it.
    auto parent = read_process(std::max(child->ppid, 1));
    if (!parent || parent->id.start > child->id.start) return false;
    const std::vector<std::string> argv = read_arguments(parent->id.pid);
    if (parent->sid == parent->id.pid && role_of(argv) == Role::kKeeper) return argv[1] == kShutCommand;
    if (tree_spares_daemons && parent->sid != child->sid) return false;
    child = std::move(parent);
  }
  return false;
}

}  // namespace contained
