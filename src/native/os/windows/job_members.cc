#include "os/windows/job_members.h"

#include <algorithm>
#include <csignal>

#include "core/attempt.h"
#include "core/process_list.h"
#include "os/windows/process_handle.h"
#include "os/windows/sparing.h"

namespace contained {

// A dying process leaves the job's list a moment before it has let go of its files, so those that we know stay until
// they have exited. And the children of a Store program can start outside the job, so those are found by descent.
void JobMembers::list(bool must_search) {
  const std::vector<ProcessId> exited = known_.exited();
  std::vector<ProcessId> found;
  for (Member& member : job_.members()) {
    member.process ? known_.add(member.id, std::move(member.process)) : found.push_back(member.id);
  }
  if (sparing_.rules().policy.mode != Daemons::kSpare && (must_search || !exited.empty())) known_.search();
  known_.forget(exited);
  for (const ProcessId id : known_.ids()) found.push_back(id);
  members_ = without_spared(sparing_, std::move(found));
}

void JobMembers::refresh(bool must_search) {
  list(must_search);
  // The job's own list shows that it is empty. With spared processes in it, one look can miss a member's new child.
  if (members_.empty() && !spared().empty()) list(false);
}

void JobMembers::spare() {
  if (members_.empty()) return;
  // The spared are judged too, since they can be the clients or the parents of the rest.
  std::vector<ProcessId> all = members_;
  for (const Spared& one : spared()) all.push_back(one.process.id);
  members_ = judge(sparing_, std::move(all));
}

void JobMembers::note_ended(const std::vector<ProcessId>& members) {
  std::vector<ProcessId> first_time;
  for (const ProcessId member : members) {
    if (ended_.add(member.pid)) first_time.push_back(member);
  }
  attempt([&] { ended_.describe(first_time); });
}

void JobMembers::terminate(const std::vector<ProcessId>& members) {
  note_ended(members);
  std::for_each(members.begin(), members.end(), terminate_process);
}

// Terminating an inner keeper would close its job, and so end what both trees spare. It may also have a container to
// stop, through children of its own.
bool JobMembers::terminate_all_but_keepers() {
  std::set<int> exempt;
  for (const ProcessId member : members_) {
    if (open_term_event(member) && signal_process(member, SIGTERM) == Delivery::kSent) exempt.insert(member.pid);
  }
  if (exempt.empty()) return false;
  const std::vector<Process> members = read_members(members_);
  terminate(ids_of(without(with_descendants(exempt, members), members)));
  return true;
}

void JobMembers::terminate_all() {
  note_ended(members_);
  // Terminating the job also catches a process that is just starting, but it would take the spared too.
  if (spared().empty()) job_.terminate();
  // Some members may be outside the job.
  std::for_each(members_.begin(), members_.end(), terminate_process);
}

HANDLE JobMembers::any_handle() const {
  for (const ProcessId member : members_) {
    if (const auto held = known_.held().find(member); held != known_.held().end()) return held->second.get();
  }
  return nullptr;
}

}  // namespace contained
