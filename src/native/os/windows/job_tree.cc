#include "os/windows/job_tree.h"

#include <utility>

#include "core/attempt.h"
#include "os/windows/process_handle.h"

namespace contained {
namespace {

constexpr int kPollMs = 100;

HANDLE unsignalled_event() {
  static HANDLE const event = create_event().release();
  return event;
}

}  // namespace

JobTree::JobTree(const SpawnRequest& request, const Containment& containment, std::function<bool()> is_output_waiting)
    : keep_after_root_(containment.keep_after_root),
      is_server_(containment.is_server),
      spare_daemons_(containment.spares_daemons()),
      is_output_waiting_(std::move(is_output_waiting)),
      never_(unsignalled_event()),
      job_(spare_daemons_),
      root_(start_root(request, containment)),
      root_id_{static_cast<int>(GetProcessId(root())), start_time(root())},
      container_grace_ms_(containment.term_grace_ms),
      shutdown_(containment.stdin_grace_ms, 0),
      known_(root_id_) {}

Handle JobTree::start_root(SpawnRequest request, const Containment& containment) {
  if (auto run = find_container_run(request.file, request.argv, containment.limits)) {
    if (!spare_daemons_) cleanup_.emplace(*run, request);
    request.argv = run->argv;
  } else {
    limits_.emplace(job_, containment.limits);
  }
  return spawn_in_job(job_, request);
}

void JobTree::note_output() {
  if (!asked_) shutdown_.postpone(now_ms());
}

// A dying process leaves the job's list a moment before it has let go of its files, so those that we know stay until
// they have exited. And the children of a Store program can start outside the job, so those are found by descent.
void JobTree::refresh_members(bool must_search) {
  const std::vector<ProcessId> exited = known_.exited();
  std::vector<ProcessId> unopened;
  for (Member& member : job_.members()) {
    member.process ? known_.add(member.id, std::move(member.process)) : unopened.push_back(member.id);
  }
  if (!spare_daemons_ && (must_search || !exited.empty())) known_.search();
  known_.forget(exited);
  members_ = std::move(unopened);
  for (const auto& [id, process] : known_.held()) members_.push_back(id);
}

// The tree cannot be empty before any one member has gone. A job's own messages would do too, but they can be lost.
Wait JobTree::wait_for_member(int timeout_ms) const {
  // We may not open any, and so cannot wait for one.
  if (root_exit_code_ && known_.held().empty()) return {never_, static_cast<DWORD>(sooner(timeout_ms, kPollMs))};
  HANDLE member = root_exit_code_ ? known_.held().begin()->second.get() : root();
  return {member, timeout_ms == kForever ? INFINITE : static_cast<DWORD>(timeout_ms)};
}

ShutdownReport JobTree::report() const {
  std::vector<ProcessId> survivors = members_;
  // The members could not be listed, so the root's pid is reported in their place.
  if (blind_ && survivors.empty()) survivors.push_back({root_id_.pid, 0});
  return {shutdown_.ended_by(), shutdown_.duration(now_ms()), terminated_, {}, survivors, {}};
}

std::optional<Wait> JobTree::step() {
  std::optional<Wait> wait = are_processes_over_ ? std::nullopt : step_processes();
  are_processes_over_ = !wait;
  if (!wait) return step_container();
  if (limits_ && limits_->is_watched()) wait->timeout_ms = std::min<DWORD>(wait->timeout_ms, kPollMs);
  return wait;
}

// Only the engine can send a container its SIGTERM from here, so all of that grace is still to come.
std::optional<Wait> JobTree::step_container() {
  if (!cleanup_ || is_signalled(cleanup_->done())) return std::nullopt;
  const Graces graces{shutdown_.graces_left(now_ms()).stdin_ms, container_grace_ms_};
  // A client that was terminated has exited with 1.
  const DWORD code = root_exit_code_.value_or(kExitTerminated);
  if (!attempt([&] { cleanup_->start(graces, code == kExitTerminated || was_cut_off(code, 0)); })) return std::nullopt;
  return Wait{cleanup_->done(), INFINITE};
}

void JobTree::notice_limits() {
  if (!limits_ || !limit_hit_.empty()) return;
  limit_hit_ = limits_->look();
  if (!limit_hit_.empty()) kill();
}

std::optional<Wait> JobTree::step_processes() {
  blind_ = false;
  try {
    return try_step();
  } catch (const std::exception&) {
    // The shutdown goes by the clock meanwhile.
    blind_ = true;
    shutdown_.advance(now_ms(), false);
    if (shutdown_.stage() == Shutdown::Stage::kKill) job_.terminate();
    if (shutdown_.stage() == Shutdown::Stage::kGivenUp) return std::nullopt;
    return Wait{never_, kPollMs};
  }
}

// True the first time that the root is found to have exited.
bool JobTree::notice_root_exit() {
  DWORD code = 0;
  if (root_exit_code_ || !is_signalled(root()) || !GetExitCodeProcess(root(), &code)) return false;
  root_exit_code_ = code;
  root_was_killed_ = terminated_.count() > 0 && code == kExitTerminated;
  if (!keep_after_root_) shutdown_.start(now_ms(), false);
  note_output();  // its last may be on its way
  return true;
}

// Since the last look, which was kPollMs ago.
bool JobTree::has_worked() {
  // Windows counts CPU time in ticks of 16 ms, of which an idle process gets one now and then.
  constexpr uint64_t kBusyCpuMs = 20;
  if (is_server_ || root_exit_code_ != 0U) return false;
  const Job::Effort before = std::exchange(effort_, job_.effort());
  return effort_.bytes_written > before.bytes_written || effort_.cpu_ms > before.cpu_ms + kBusyCpuMs;
}

std::optional<Wait> JobTree::try_step() {
  using Stage = Shutdown::Stage;
  const bool root_has_just_exited = notice_root_exit();
  notice_limits();
  if (shutdown_.stage() == Stage::kOpen && !root_exit_code_) return wait_for_member(kForever);

  refresh_members(root_has_just_exited || shutdown_.stage() == Stage::kKill || shutdown_.time_left(now_ms()) == 0);
  if (root_exit_code_ && members_.empty()) return std::nullopt;

  const bool draining = !asked_ && shutdown_.stage() == Stage::kStdin;
  if (draining && now_ms() >= next_look_) {
    if (has_worked() || is_output_waiting_()) note_output();
    next_look_ = now_ms() + kPollMs;
  }
  shutdown_.advance(now_ms(), false);
  if (shutdown_.stage() == Stage::kGivenUp) return std::nullopt;
  if (shutdown_.stage() == Stage::kKill) {
    std::vector<ProcessId> first_time;
    for (const ProcessId member : members_) {
      if (terminated_.add(member.pid)) first_time.push_back(member);
    }
    attempt([&] { terminated_.describe(first_time); });
    job_.terminate();
    known_.terminate();
  }
  const int time_left = shutdown_.time_left(now_ms());
  return wait_for_member(draining ? sooner(time_left, time_until(next_look_, now_ms())) : time_left);
}

}  // namespace contained
