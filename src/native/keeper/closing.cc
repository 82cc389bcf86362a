#include "keeper/closing.h"

#include <algorithm>
#include <csignal>

#include "core/process_list.h"
#include "os/posix/nesting.h"

namespace contained {
namespace {

using Stage = Shutdown::Stage;

// A process that was only just forked has yet to set up its pipes, or to call setsid, so it is not judged at once.
constexpr int kSettleMs = 100;
constexpr int kSettleCpuMs = 20;
// While a tree closes, for the changes that raise no event: a filter finishing, a daemon leaving.
constexpr int kClosingIntervalMs = 20;
constexpr int kLongWaitMs = 1000;
constexpr int kLongWaitIntervalMs = 100;
constexpr int kGivenUpIntervalMs = 1000;
// So that the shutdown can tell a pause from a wait.
constexpr int kLongestWaitMs = 1000;
// Most trees have gone before the first look at whether they are working, and so pay nothing for it.
constexpr int kWorkIntervalMs = 250;
constexpr int kWorkIntervalAfterKillMs = 40;

}  // namespace

void Closing::start(bool asked) {
  asked_ = asked_ || asked;
  if (shutdown_.stage() != Stage::kOpen) return;
  shutdown_.start(now_ms(), asked);
  next_work_look_at_ = now_ms() + kWorkIntervalMs;
  show_closing();
  backend_.on_closing();
}

void Closing::ask() { start(true); }

void Closing::cancel(int number) {
  if (number == SIGKILL) return skip_graces();
  ask();
  // Output that nobody wants any more is no reason to wait.
  shutdown_.change_graces(shutdown_.graces_left(now_ms()).stdin_ms, std::nullopt);
  backend_.signal(number, find_signal_forwarders);
  if (number != SIGTERM || shutdown_.stage() != Stage::kStdin) return;
  terminated_ = true;
  shutdown_.advance(now_ms(), true);
}

void Closing::on_wrapper_killed() {
  ask();
  wrapper_killed_ = true;
  next_work_look_at_ = 0;
}

void Closing::hurry() {
  ask();
  hurried_ = true;
  next_hurry_at_ = 0;
}

void Closing::skip_graces() {
  ask();
  shutdown_.skip_graces(now_ms());
}

void Closing::on_root_exit(ExitStatus status) {
  root_exited_at_ = now_ms();
  if (keep_after_root_) return;
  if (!is_server_ && status.code == 0 && status.signal == 0) jobs_.emplace();
  start(false);
  // With no stdin grace, a filter that has only just been forked would be ended before it could be told for one.
  if (!asked_) shutdown_.postpone(now_ms());
}

void Closing::resume() {
  client_pid_ = 0;
  terminated_ = false;
  shutdown_.renew_kill_deadline(now_ms());
}

void Closing::step_client() {
  shutdown_.advance(now_ms(), hurried_);
  const bool kills = shutdown_.stage() >= Stage::kKill;
  if (kills ? now_ms() < next_kill_at_ : shutdown_.stage() != Stage::kTerm || terminated_) return;
  backend_.signal(kills ? SIGKILL : SIGTERM, [&](const std::vector<Process>& members) {
    std::set<int> exempt;
    for (const auto& member : members) {
      const bool is_client = member.id.pid == client_pid_ || member.pgid == client_pid_;
      if (!is_client || (!kills && backend_.ended().has(member.id.pid))) exempt.insert(member.id.pid);
    }
    return exempt;
  });
  backend_.ended().add(client_pid_);
  terminated_ = true;
  next_kill_at_ = kills ? now_ms() + kClosingIntervalMs : 0;
}

// Work extends the stdin grace only once the end has been asked for. Before that, wait_for_filters() extends it.
bool Closing::needs_work_looks() const {
  if (shutdown_.stage() == Stage::kStdin) return asked_ && (wrapper_killed_ || shutdown_.is_extensible());
  return shutdown_.is_extensible();
}

void Closing::look_at_work() {
  if (!probe_ || !needs_work_looks() || now_ms() < next_work_look_at_) return;
  const bool is_stdin_grace = shutdown_.stage() == Stage::kStdin;
  next_work_look_at_ = now_ms() + (is_stdin_grace && wrapper_killed_ ? kWorkIntervalAfterKillMs : kWorkIntervalMs);
  const std::optional<Work> work = probe_->look(backend_.members());
  if (!work) return;
  if (!is_stdin_grace) {
    if (work->is_read || work->writes_files) shutdown_.extend(now_ms());
  } else if (wrapper_killed_) {
    // A container works where we cannot see it.
    hurried_ = hurried_ || (work->busy.empty() && client_pid_ == 0);
  } else if (work->is_read) {
    shutdown_.extend(now_ms());
  }
}

void Closing::step() {
  shutdown_.discount_pause(now_ms());
  look_at_work();
  if (client_pid_ != 0 && !has_given_up()) return step_client();
  const bool served = shutdown_.stage() == Stage::kStdin && (hurried_ || is_stdin_served());
  shutdown_.advance(now_ms(), served);
  if (shutdown_.stage() == Stage::kTerm && !terminated_) {
    terminate({});
    terminated_ = true;
    next_hurry_at_ = now_ms() + (shutdown_.time_left(now_ms()) / 2);
  }
  if (shutdown_.stage() == Stage::kTerm && now_ms() >= next_hurry_at_) hurry_inner_trees();
  if (shutdown_.stage() >= Stage::kKill && now_ms() >= next_kill_at_) kill();
}

bool Closing::is_stdin_served() {
  if (!root_exited_at_ || (asked_ && shutdown_.time_left(now_ms()) == 0)) return false;
  const int64_t since_exit_ms = now_ms() - *root_exited_at_;
  const std::vector<Process> members = backend_.spare();
  // With no member in sight, the last one has just died or left, and the next step finds the tree empty.
  if (members.empty()) return false;
  Flow flow = drain_ ? drain_->look(members) : Flow{};
  const bool is_starting = is_settling(members, since_exit_ms);
  if (!asked_ && jobs_ && probe_) {
    const std::optional<std::set<int>> working = jobs_->look(members, *probe_);
    if (!working) {
      shutdown_.postpone(now_ms());
      return false;
    }
    // A working job is left to finish just as a busy filter is.
    flow.filters.insert(working->begin(), working->end());
    if (!working->empty()) flow.has_readers = flow.in_transit = true;
  }
  if (!asked_ && !flow.filters.empty()) wait_for_filters(flow, members);
  return !is_starting && !flow.has_readers && find_inner_trees(members).keepers.empty();
}

// Goes by CPU time for new processes, since a busy machine may not have run them yet.
bool Closing::is_settling(const std::vector<Process>& members, int64_t since_exit_ms) {
  bool settling = false;
  for (const Process& member : members) {
    if (since_exit_ms < kSettleMs) early_members_.insert(member.id);
    const bool has_time =
        since_exit_ms < kSettleMs || (early_members_.count(member.id) > 0 && member.cpu_ms < kSettleCpuMs);
    settling = settling || (member.running && has_time);
  }
  return settling;
}

// Nobody has asked for the end, so filters are not hurried. The others are ended on time: one of them may be keeping a
// filter from the end of its input, or feeding it for ever.
void Closing::wait_for_filters(const Flow& flow, const std::vector<Process>& members) {
  const std::vector<Process> others = without(flow.filters, members);
  // A job that goes idle later gets both graces anew.
  if (!others_ || others.empty()) others_ = shutdown_;
  Shutdown& shutdown = *others_;
  const bool awaits_others = !others.empty() && shutdown.stage() != Stage::kGivenUp;
  if (flow.in_transit || awaits_others) shutdown_.postpone(now_ms());
  if (!awaits_others) return;
  if (shutdown.advance(now_ms(), false) && shutdown.stage() == Stage::kTerm) terminate(flow.filters);
  if (!highest_ || shutdown.stage() > highest_->stage()) highest_ = shutdown;
  if (shutdown.stage() != Stage::kKill) return;
  backend_.ended().describe(ids_of(others));
  for (const Process& other : others) {
    if (signal_process(other.id, SIGKILL) == Delivery::kSent) backend_.ended().add(other.id.pid);
  }
}

void Closing::terminate(const std::set<int>& filters) {
  backend_.signal(SIGTERM, [&](const std::vector<Process>& members) {
    InnerTrees inner = find_inner_trees(members);
    for (const ProcessId& keeper : inner.keepers) inner.pids.erase(keeper.pid);
    inner_keepers_ = std::move(inner.keepers);
    inner.pids.insert(filters.begin(), filters.end());
    for (const Process& member : members) {
      if (backend_.ended().has(member.id.pid)) inner.pids.insert(member.id.pid);
    }
    return inner.pids;
  });
}

// Each level of nesting gets half of the time that is left, so that even the innermost has SIGTERM before our SIGKILL.
void Closing::hurry_inner_trees() {
  next_hurry_at_ = now_ms() + std::max(shutdown_.time_left(now_ms()) / 2, kClosingIntervalMs);
  for (const ProcessId& keeper : inner_keepers_) signal_process(keeper, kHurrySignal);
}

void Closing::kill() {
  const int64_t began = now_ms();
  backend_.kill();
  // The dying need the CPU more than another search does, so a long pass is followed by a long pause.
  next_kill_at_ = now_ms() + (has_given_up() ? kGivenUpIntervalMs : 1 + (2 * (now_ms() - began)));
}

int Closing::timeout_ms() const {
  const int64_t now = now_ms();
  int limit = shutdown_.time_left(now);
  if (shutdown_.stage() >= Stage::kKill) return sooner(limit, time_until(next_kill_at_, now));
  if (shutdown_.stage() == Stage::kTerm && !inner_keepers_.empty())
    limit = sooner(limit, time_until(next_hurry_at_, now));
  if (shutdown_.stage() == Stage::kOpen) return limit;
  limit = sooner(limit, needs_work_looks() ? time_until(next_work_look_at_, now) : kLongestWaitMs);
  if (!root_exited_at_) return limit;
  return sooner(limit, shutdown_.duration(now) < kLongWaitMs ? kClosingIntervalMs : kLongWaitIntervalMs);
}

const char* Closing::ended_by() const {
  const bool others_advanced = highest_ && highest_->stage() > std::max(shutdown_.stage(), Stage::kStdin);
  return (others_advanced ? *highest_ : shutdown_).ended_by();
}

}  // namespace contained
