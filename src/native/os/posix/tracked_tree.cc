#include "os/posix/tracked_tree.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/fields.h"
#include "core/lineage.h"
#include "os/posix/adopter.h"
#include "os/posix/os.h"

namespace contained {
namespace {

bool is_still(const Process& process) {
  const auto again = read_process(process.id.pid);
  return again && again->id == process.id && again->ppid == process.ppid && again->sid == process.sid;
}

bool has_ended(ProcessId id) {
  const auto process = read_process(id.pid);
  return !process || process->id != id || process->zombie;
}

}  // namespace

TrackerRules rules_for(const Containment& containment, ProcessId root, int owner_session) {
  TrackerRules rules;
  rules.root = root;
  rules.owner_session = owner_session;
  rules.session_is_own = !containment.share_terminal;
  rules.root_session = rules.session_is_own ? root.pid : owner_session;
  rules.spare_daemons = containment.spare_daemons;
  return rules;
}

Sighting::Mark TrackedTree::read_mark(int pid) const {
  const std::string_view name = std::string_view(marker_).substr(0, marker_.find('=') + 1);
  for (const std::string& pair : read_environment(pid)) {
    if (starts_with(pair, name)) return pair == marker_ ? Sighting::Mark::kOurs : Sighting::Mark::kAnothers;
  }
  return Sighting::Mark::kNone;
}

std::vector<Sighting> TrackedTree::take_snapshot() {
  const std::set<ProcessId> known = ids_in(membership_.members);
  std::vector<Sighting> snapshot;
  const auto recall = [&](ProcessId id, uint32_t version) {
    auto stranger = known.count(id) == 0 ? strangers_.recall(id, version, membership_) : std::nullopt;
    if (stranger) snapshot.emplace_back(Sighting{std::move(*stranger)}).recalled = true;
    return stranger.has_value();
  };
  for (Process& process : list_processes(recall)) {
    strangers_.restore_parent(process);
    snapshot.push_back({std::move(process)});
  }
  // Parents first, so that one round of the tracker's rules finds nearly everything.
  std::stable_sort(snapshot.begin(), snapshot.end(),
                   [](const Sighting& a, const Sighting& b) { return a.process.id.start < b.process.id.start; });
  for (Sighting& sighting : snapshot) {
    const ProcessId id = sighting.process.id;
    if (sighting.recalled || id.start < rules_.root.start) continue;
    if (known.count(id) == 0) sighting.mark = read_mark(id.pid);
    sighting.steady = is_still(sighting.process);
  }
  return snapshot;
}

void TrackedTree::note_adoptions(std::vector<Sighting>& snapshot) {
  // Whether adoption proves anything without domains is for find_adopter() to say.
  const uint64_t home = rules_.domain != 0 ? rules_.domain : read_domain(getpid());
  if (!adopter_ || home == 0 || (adopter_->pid != 1 && has_ended(*adopter_))) adopter_ = find_adopter();
  if (!adopter_) return;
  const auto is_at_home = [&](int pid) {
    return read_domain(pid) == home && (stamp_ == 0 || os::has_stamp(pid, stamp_));
  };
  for (Sighting& sighting : snapshot) {
    sighting.adopted = sighting.steady && sighting.process.ppid == adopter_->pid;
    sighting.at_home = sighting.adopted && is_at_home(sighting.process.id.pid) && is_still(sighting.process);
  }
}

std::vector<Process> TrackedTree::look(bool with_doubts) {
  if (with_doubts) strangers_.reopen();
  std::vector<Sighting> snapshot = take_snapshot();
  Membership found = track(rules_, membership_, snapshot);
  // Finding the adopter takes two forks, so it waits until something depends on it.
  const std::set<ProcessId> proven = ids_in(found.members);
  const auto is_open_case = [&](const Sighting& sighting) {
    return sighting.mark == Sighting::Mark::kOurs && proven.count(sighting.process.id) == 0;
  };
  if (with_doubts || std::any_of(snapshot.begin(), snapshot.end(), is_open_case)) {
    note_adoptions(snapshot);
    found = track(rules_, membership_, snapshot);
  }
  membership_ = std::move(found);
  // In the middle of an exec nothing can be read, and the marker would seem to be missing.
  strangers_.update(snapshot, membership_,
                    [&](int pid) { return !read_arguments(pid).empty() && read_mark(pid) != Sighting::Mark::kOurs; });

  std::vector<Process> alive = with_doubts ? membership_.doubtful : std::vector<Process>();
  std::copy_if(membership_.members.begin(), membership_.members.end(), std::back_inserter(alive),
               [](const Process& member) { return !member.zombie; });
  return without({getpid()}, std::move(alive));
}

bool ask_to_end(ProcessId process) {
  if (signal_process(process, SIGTERM) != Delivery::kSent) return false;
  signal_process(process, SIGCONT);
  return true;
}

}  // namespace contained
