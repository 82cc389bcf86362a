#include "os/posix/nesting.h"

#include <unistd.h>

#include <string>

#include "core/lineage.h"

namespace contained {
namespace {

static_assert(kRoleKeeping.size() == kRoleClosing.size());

char* own_role = nullptr;

// Empty for what is no keeper.
std::string role_of(const Process& process) {
  if (process.sid != process.id.pid) return {};
  const std::vector<std::string> words = read_arguments(process.id.pid);
  const bool keeps = words.size() > 1 && (words[1] == kRoleKeeping || words[1] == kRoleClosing);
  return keeps && words[0] == kKeeperName ? words[1] : std::string();
}

bool is_wrapper_of(const Process& keeper, const Process& parent) {
  if (parent.name != keeper.name) return false;
  const std::vector<std::string> words = read_arguments(parent.id.pid);
  return words.size() > 1 && words[1] == "run";
}

}  // namespace

bool is_keeper(const Process& process) { return !role_of(process).empty(); }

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
      if (is_wrapper_of(keeper, parent)) trees.pids.insert(parent.id.pid);
    }
  }
  return trees;
}

std::set<int> find_keepers_and_wrappers(const std::vector<Process>& members) {
  std::set<int> pids;
  for (const Process& member : members) {
    if (!is_keeper(member)) continue;
    pids.insert(member.id.pid);
    for (const Process& parent : only({member.ppid}, members)) {
      if (is_wrapper_of(member, parent)) pids.insert(parent.id.pid);
    }
  }
  return pids;
}

void remember_role(char* role) { own_role = role; }

void show_closing() {
  if (own_role != nullptr) kRoleClosing.copy(own_role, kRoleClosing.size());
}

bool is_in_closing_tree(bool tree_spares_daemons) {
  for (auto child = read_process(getpid()); child && child->id.pid != 1;) {
    // In a PID namespace the keeper is out of sight, and its init speaks for it.
    auto parent = read_process(std::max(child->ppid, 1));
    if (!parent || parent->id.start > child->id.start) return false;
    const std::string role = role_of(*parent);
    if (!role.empty()) return role == kRoleClosing;
    if (tree_spares_daemons && parent->sid != child->sid) return false;
    child = std::move(parent);
  }
  return false;
}

}  // namespace contained
