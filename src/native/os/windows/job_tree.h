// A tree and the way that it ends, for the addon and the wrapper alike. It never blocks: its owner waits as told.
//
// Windows cannot ask a process to finish, and nothing tells a filter from a helper. So all that the root leaves gets
// the stdin grace. Unless the end was asked for, that begins again whenever output arrives or waits for its reader,
// and after a command has succeeded, whenever the job is working.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/containment.h"
#include "core/orphans.h"
#include "core/shutdown.h"
#include "os/windows/cleanup_thread.h"
#include "os/windows/descendants.h"
#include "os/windows/job_limits.h"
#include "os/windows/spawn.h"

namespace contained {

// The next step is due when `handle` is signalled or the time is up. The handle lasts until then.
struct Wait {
  HANDLE handle = nullptr;
  DWORD timeout_ms = INFINITE;
};

// Destroying this ends the tree at once.
class JobTree {
 public:
  // Starts the root. Throws as spawn_in_job() does.
  JobTree(const SpawnRequest& request, const Containment& containment, std::function<bool()> is_output_waiting);

  const Job& job() const { return job_; }
  HANDLE root() const { return root_.get(); }

  // Starts the shutdown; ending stdin is the caller's part. A step is then due.
  void close() {
    asked_ = true;
    shutdown_.start(now_ms(), !is_signalled(root()));
  }

  // `term_ms` applies only to a container.
  void change_graces(std::optional<int> stdin_ms, std::optional<int> term_ms) {
    shutdown_.change_graces(stdin_ms, std::nullopt);
    container_grace_ms_ = term_ms.value_or(container_grace_ms_);
  }

  // Whether the root has exited, and its jobs are to live on.
  bool is_keeping() const {
    return root_exit_code_ && shutdown_.stage() == Shutdown::Stage::kOpen && !are_processes_over_;
  }

  // Starts the shutdown at its last stage.
  void kill() {
    asked_ = true;
    container_grace_ms_ = 0;
    shutdown_.skip_graces(now_ms());
  }

  // Restarts the stdin grace because output has arrived, unless the end was asked for.
  void note_output();

  // Nothing once the shutdown is over. It does not throw for a step that a later one can make up for.
  std::optional<Wait> step();

  const std::optional<DWORD>& root_exit_code() const { return root_exit_code_; }
  bool root_was_killed() const { return root_was_killed_; }
  LimitHit limit_hit() const { return limit_hit_; }
  ShutdownReport report() const;

  // Empty unless a container may be left.
  std::string cleanup_error() const { return cleanup_ ? cleanup_->error() : ""; }

 private:
  Handle start_root(SpawnRequest request, const Containment& containment);
  std::optional<Wait> step_processes();
  std::optional<Wait> step_container();
  std::optional<Wait> try_step();
  void notice_limits();
  bool notice_root_exit();
  bool has_worked();
  void refresh_members(bool must_search);
  Wait wait_for_member(int timeout_ms) const;

  const bool keep_after_root_;
  const bool is_server_;
  const bool spare_daemons_;
  const std::function<bool()> is_output_waiting_;
  HANDLE never_;
  const Job job_;
  std::optional<JobLimits> limits_;
  std::optional<CleanupThread> cleanup_;
  const Handle root_;
  const ProcessId root_id_;
  std::optional<DWORD> root_exit_code_;
  bool root_was_killed_ = false;
  int container_grace_ms_;
  LimitHit limit_hit_;
  bool are_processes_over_ = false;
  bool asked_ = false;
  bool blind_ = false;  // the last step failed, so `members_` may be out of date
  int64_t next_look_ = 0;
  Job::Effort effort_;
  Shutdown shutdown_;
  Descendants known_;
  std::vector<ProcessId> members_;  // with those that we may not open
  Ended terminated_;
};

}  // namespace contained
