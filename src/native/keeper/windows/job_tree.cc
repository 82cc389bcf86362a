#include "keeper/windows/job_tree.h"

#include <algorithm>
#include <utility>

#include "core/attempt.h"
#include "core/marker.h"
#include "os/windows/process_handle.h"
#include "os/windows/sparing.h"
#include "protocol/watch_order.h"

namespace contained {
namespace {

using Stage = Shutdown::Stage;

constexpr int kPollMs = 100;
// So that reading the evidence for sparing takes at most a tenth of a core.
constexpr int kRestPerWork = 9;

HANDLE unsignalled_event() {
  static HANDLE const event = create_event().release();
  return event;
}

void say_over(std::shared_ptr<KeeperHold>& hold) {
  if (hold) std::exchange(hold, nullptr)->mark_over();
}

}  // namespace

JobTree::JobTree(HeldTree tree, Ownership ownership)
    : tree_(std::move(tree)),
      owner_(std::move(ownership)),
      executable_(owner_.hold ? owner_.hold->executable() : own_executable()),
      containment_(parse_containment(tree_.request.flags)),
      root_id_(id_of(root())),
      never_(unsignalled_event()),
      shutdown_(containment_.stdin_grace_ms, containment_.term_grace_ms),
      container_grace_ms_(containment_.term_grace_ms) {
  shutdown_.allow_extension(!containment_.stdin_grace_given, false);
  const Request& request = tree_.request;
  if (auto run = request.argv.empty() ? std::nullopt : find_container_run(request.file, request.argv, {})) {
    run->add_labels(request.marker, request.owner);
    cleanup_.emplace(*run, subprocess_runner(request, tree_.verbatim));
  }
}

void JobTree::close() {
  if (!std::exchange(asked_, true) && owner_.hold) owner_.hold->note_closing();
  shutdown_.start(now_ms(), !is_signalled(root()));
}

void JobTree::hurry() {
  change_graces(0, std::nullopt);
  close();
}

void JobTree::kill() {
  hurry();
  container_grace_ms_ = 0;
}

void JobTree::on_harness_gone() {
  harness_gone_ = true;
  close();
}

void JobTree::end_root_if_tied() {
  if (tree_.is_root_tied && !is_signalled(root())) attempt([&] { members().terminate({root_id_}); });
}

void JobTree::on_wrapper_killed() {
  wrapper_killed_ = true;
  close();
}

void JobTree::change_graces(std::optional<int> stdin_ms, std::optional<int> term_ms) {
  shutdown_.change_graces(stdin_ms, term_ms);
  container_grace_ms_ = term_ms.value_or(container_grace_ms_);
  if (owner_.hold) owner_.hold->note_graces(stdin_ms, term_ms);
}

void JobTree::note_output() {
  if (!asked_) shutdown_.postpone(now_ms());
}

bool JobTree::leave_jobs_to_keeper() {
  const bool is_keeping = root_exit_code_ && shutdown_.stage() == Stage::kOpen && !are_processes_over_;
  if (!is_keeping || harness() == nullptr || !await_keeper()) return false;
  owner_.hold->mark_kept();
  return true;
}

ShutdownReport JobTree::report() const {
  ShutdownReport report;
  report.ended_by = shutdown_.stage() >= Stage::kTerm || root_was_killed_ ? "kill" : shutdown_.ended_by();
  report.duration_ms = shutdown_.duration(now_ms());
  if (members_) {
    report.ended = members_->ended();
    report.spared = members_->spared();
    report.survivors = members_->ids();
  }
  // The members could not be listed, so the root's pid is reported in their place.
  if (blind_ && report.survivors.empty()) report.survivors.push_back({root_id_.pid, 0});
  return report;
}

std::optional<Wait> JobTree::step() {
  if (are_processes_over_) return step_container();
  std::optional<Wait> wait = step_processes();
  if (!wait) {
    are_processes_over_ = true;
    attempt([&] { release_spared(); });
    return step_container();
  }
  if (owner_.limits && owner_.limits->is_watched()) wait->timeout_ms = std::min<DWORD>(wait->timeout_ms, kPollMs);
  return wait;
}

std::optional<Wait> JobTree::step_processes() {
  blind_ = false;
  try {
    return try_step();
  } catch (const std::exception&) {
    // The shutdown goes by the clock meanwhile.
    blind_ = true;
    shutdown_.advance(now_ms(), false);
    if (shutdown_.stage() >= Stage::kTerm && (!members_ || members_->spared().empty())) job().terminate();
    if (shutdown_.stage() == Stage::kGivenUp) return std::nullopt;
    return Wait{never_, kPollMs};
  }
}

std::optional<Wait> JobTree::try_step() {
  const bool root_has_just_exited = notice_root_exit();
  notice_limits();
  if (shutdown_.stage() == Stage::kOpen && !root_exit_code_) return Wait{root(), INFINITE};

  members().refresh(root_has_just_exited || shutdown_.stage() >= Stage::kTerm || shutdown_.time_left(now_ms()) == 0);
  if (shutdown_.stage() == Stage::kStdin && !root_has_just_exited && now_ms() >= next_look_) look();
  if (root_exit_code_ && members().ids().empty()) return std::nullopt;
  if (shutdown_.stage() == Stage::kOpen) return wait_for_member(kForever);

  shutdown_.advance(now_ms(), false);
  if (shutdown_.stage() == Stage::kGivenUp) return std::nullopt;
  if (shutdown_.stage() >= Stage::kTerm) terminate();
  // The owner first reports the root's exit, since a look can take long.
  return wait_for_member(root_has_just_exited ? 0 : sooner(shutdown_.time_left(now_ms()), kPollMs));
}

// Only the engine can send a container its SIGTERM from here, so all of that grace is still to come.
std::optional<Wait> JobTree::step_container() {
  if (!cleanup_) say_over(owner_.hold);
  if (!cleanup_ || is_signalled(cleanup_->done())) return std::nullopt;
  const Graces graces{shutdown_.graces_left(now_ms()).stdin_ms, container_grace_ms_};
  // A client that was terminated has exited with 1.
  const DWORD code = root_exit_code_.value_or(kExitTerminated);
  const bool is_cut_off = code == kExitTerminated || was_cut_off(code, 0);
  const auto start = [&] {
    cleanup_->start(graces, is_cut_off, [hold = std::move(owner_.hold)]() mutable { say_over(hold); });
  };
  return attempt(start) ? std::optional(Wait{cleanup_->done(), INFINITE}) : std::nullopt;
}

// True the first time that the root is found to have exited.
bool JobTree::notice_root_exit() {
  DWORD code = 0;
  if (root_exit_code_ || !is_signalled(root()) || !GetExitCodeProcess(root(), &code)) return false;
  root_exit_code_ = code;
  root_was_killed_ = members_ && members_->ended().has(root_id_.pid) && code == kExitTerminated;
  if (!containment_.keep_after_root) shutdown_.start(now_ms(), false);
  note_output();  // its last may be on its way
  return true;
}

void JobTree::notice_limits() {
  if (!owner_.limits || !limit_hit_.empty()) return;
  limit_hit_ = owner_.limits->look();
  if (!limit_hit_.empty()) kill();
}

// Not made at the start, since it keeps a copy of the root's stdin, which would hide from a writer that the root has
// closed it.
JobMembers& JobTree::members() {
  if (members_) return *members_;
  const ProcessId harness = owner_in(tree_.request.marker);
  return members_.emplace(job(), sparing_rules_for(containment_.daemons, harness, root_id_, tree_.root_session));
}

// During the stdin grace.
void JobTree::look() {
  next_look_ = now_ms() + kPollMs;
  // What is spared must not hold the shutdown up.
  if (const int64_t began = now_ms(); root_exit_code_ && began >= next_sparing_) {
    attempt([&] { members().spare(); });
    next_sparing_ = now_ms() + (kRestPerWork * (now_ms() - began));
  }
  const std::optional<Work> work = probe_.look(job(), members().spared());
  if (!asked_) {
    const bool may_finish = !containment_.is_server && root_exit_code_ == 0U && work && work->is_busy;
    if (may_finish || (owner_.is_output_waiting && owner_.is_output_waiting())) note_output();
  } else if (harness_gone_) {
    if (work && work->writes) shutdown_.extend(now_ms());
  } else if (wrapper_killed_ && work && !work->is_busy && !root_exit_code_) {
    members().terminate({root_id_});
  }
}

void JobTree::terminate() {
  // Only once, since later passes may be racing a storm of new processes. A failure must not keep the tree alive.
  if (!std::exchange(has_terminated_, true)) attempt([&] { members().spare(); });
  if (shutdown_.stage() == Stage::kTerm && members().terminate_all_but_keepers()) return;
  shutdown_.skip_graces(now_ms());
  members().terminate_all();
}

void JobTree::release_spared() {
  if (!members_ || members_->spared().empty()) return;
  job().release();
  start_watcher(executable_,
                {in_use_among(members_->spared()), owner_in(tree_.request.marker), containment_.daemons, {}});
}

// The tree cannot be empty before any one member has gone. A job's own messages would do too, but they can be lost.
Wait JobTree::wait_for_member(int timeout_ms) {
  HANDLE member = root_exit_code_ ? members().any_handle() : root();
  if (member != nullptr) return {member, timeout_ms == kForever ? INFINITE : static_cast<DWORD>(timeout_ms)};
  return {never_, static_cast<DWORD>(members().ids().empty() ? 0 : sooner(timeout_ms, kPollMs))};
}

void supervise(JobTree& tree, std::vector<Trigger> triggers, const std::function<bool()>& may_leave) {
  while (const std::optional<Wait> wait = tree.step()) {
    if (may_leave && may_leave()) return;
    std::vector<HANDLE> handles{wait->handle};
    for (const Trigger& trigger : triggers) handles.insert(handles.end() - 1, trigger.handle);
    const DWORD woken =
        WaitForMultipleObjects(static_cast<DWORD>(handles.size()), handles.data(), FALSE, wait->timeout_ms);
    if (woken == WAIT_FAILED) throw_last_error("WaitForMultipleObjects");
    if (woken >= triggers.size()) continue;
    triggers[woken].act();
    triggers.erase(triggers.begin() + woken);
  }
}

}  // namespace contained
