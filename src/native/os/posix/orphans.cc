#include "os/posix/orphans.h"

#include <algorithm>

#include <unistd.h>
#include <map>
#include "core/peer.h"
#include "core/process_list.h"
#include "os/posix/os.h"
#include "os/posix/sweep.h"
#include "os/posix/tracked_tree.h"

namespace contained {
namespace {

// No member is older than its owner. Without a marker, only the known members and what descends from them count.
uint64_t earliest_start(const OrphanedTree& tree) {
  uint64_t start = tree.marker.empty() ? UINT64_MAX : tree.owner.start;
  for (const ProcessId member : tree.members) start = std::min(start, member.start);
  return start;
}

}  // namespace

LostTree to_lost_tree(const OrphanedTree& tree) {
  LostTree lost{rules_without_root(earliest_start(tree)), tree.marker, {}, tree.members, tree.others, nullptr};
  lost.rules.resource_group = tree.resource_group;
  lost.sparing.policy = tree.policy;
  lost.sparing.owner = tree.owner;
  for (const Process& server : read_living({tree.server})) {
    lost.sparing.root = server.id;
    lost.sparing.root_session = server.sid;
    lost.sparing.has_roots_stdin = stdin_test(server.id.pid, STDIN_FILENO);
  }
  return lost;
}

std::vector<std::vector<ProcessId>> find_members(const std::vector<OrphanedTree>& trees) {
  ProcessTable table;
  std::vector<std::vector<ProcessId>> members;
  for (const OrphanedTree& tree : trees) {
    const LostTree lost = to_lost_tree(tree);
    members.push_back(ids_of(TrackedTree(lost.rules, lost.marker).scan(table)));
  }
  return members;
}

std::vector<Spared> find_spared(const OrphanedTree& tree) {
  Sparing sparing(to_lost_tree(tree).sparing);
  sparing.judge(read_living(tree.members));
  return sparing.spared();
}

std::function<std::vector<Process>()> follow_members(const OrphanedTree& tree) {
  const LostTree lost = to_lost_tree(tree);
  const auto tracked = std::make_shared<TrackedTree>(lost.rules, lost.marker);
  tracked->start_from(read_living(tree.members));
  return [tracked] { return tracked->scan(); };
}

std::vector<ShutdownReport> end_orphans(const std::vector<OrphanedTree>& trees, std::optional<int> term_grace_ms) {
  std::vector<LostTree> lost;
  lost.reserve(trees.size());
  for (const OrphanedTree& tree : trees) lost.push_back(to_lost_tree(tree));
  return end_gracefully(lost, term_grace_ms);
}

std::vector<std::vector<int>> find_stdin_holders(const std::vector<int>& pids) {
  std::map<uint64_t, std::vector<int>> writers;
  for (const Process& process : list_processes()) {
    for (const os::OpenStream& open : os::read_streams(process.id.pid)) {
      if (open.writes) writers[open.stream.id].push_back(process.id.pid);
    }
  }
  std::vector<Port> ports;
  ports.reserve(pids.size());
  for (const int pid : pids) ports.push_back({pid, STDIN_FILENO});
  std::vector<std::vector<int>> holders;
  for (const Peer& peer : read_peers(ports)) holders.push_back(writers[peer.other_end]);
  return holders;
}

}  // namespace contained
