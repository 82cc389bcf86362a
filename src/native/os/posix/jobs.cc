#include "os/posix/jobs.h"

#include <unistd.h>

#include "core/clock.h"
#include "core/peer.h"
#include "core/process_list.h"

namespace contained {
namespace {

constexpr int kLookIntervalMs = 100;
// A job may wait this long, for the disk or the network, and still count as working.
constexpr int kIdleMs = 1000;

using Links = std::multimap<int, int>;

// Both ways, between each parent and child, and between the two ends of each pipeline's pipe.
Links link_members(const std::vector<Process>& members) {
  std::vector<Port> inputs;
  std::multimap<uint64_t, int> writers;
  const std::set<int> pids = pids_in(members);
  for (const Process& member : members) {
    inputs.push_back({member.id.pid, STDIN_FILENO});
    const os::Stream output = os::read_stream(member.id.pid, STDOUT_FILENO);
    if (output.is_channel()) writers.emplace(output.id, member.id.pid);
  }
  Links links;
  const auto link = [&](int one, int other) { links.insert({{one, other}, {other, one}}); };
  const std::vector<Peer> peers = read_peers(inputs);
  for (size_t i = 0; i < members.size(); ++i) {
    if (pids.count(members[i].ppid) > 0) link(members[i].id.pid, members[i].ppid);
    const auto [first, last] = writers.equal_range(peers[i].other_end);
    for (auto writer = first; writer != last; ++writer) link(members[i].id.pid, writer->second);
  }
  return links;
}

std::set<int> with_their_jobs(std::set<int> pids, const std::vector<Process>& members) {
  if (pids.empty()) return pids;
  const Links links = link_members(members);
  for (std::vector<int> fresh(pids.begin(), pids.end()); !fresh.empty();) {
    const auto [first, last] = links.equal_range(fresh.back());
    fresh.pop_back();
    for (auto link = first; link != last; ++link) {
      if (pids.insert(link->second).second) fresh.push_back(link->second);
    }
  }
  return pids;
}

}  // namespace

std::optional<std::set<int>> WorkingJobs::look(const std::vector<Process>& members, WorkProbe& probe) {
  const int64_t now = now_ms();
  std::set<int> working;
  if (now >= next_look_at_) {
    next_look_at_ = now + kLookIntervalMs;
    const std::optional<Work> work = probe.look(members);
    has_compared_ = work.has_value();
    if (work) working = with_their_jobs(work->busy, members);
  }
  if (!has_compared_) return std::nullopt;

  std::map<ProcessId, int64_t> worked_at;
  std::set<int> lately;
  for (const Process& member : members) {
    const auto before = worked_at_.find(member.id);
    if (working.count(member.id.pid) > 0) {
      worked_at[member.id] = now;
    } else if (before != worked_at_.end() && now - before->second < kIdleMs) {
      worked_at.insert(*before);
    }
    if (worked_at.count(member.id) > 0) lately.insert(member.id.pid);
  }
  worked_at_ = std::move(worked_at);
  // With what those have forked since the last look.
  return with_descendants(std::move(lately), members);
}

}  // namespace contained
