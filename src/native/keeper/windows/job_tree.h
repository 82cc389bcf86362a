// A tree and its shutdown on Windows. The owner runs this while it lives, and its keeper does once the owner has gone.
// A step does not wait for the tree: it says what to wait for.
//
// Windows cannot ask a process to finish, and nothing tells a filter from a helper. So all that the root leaves gets
// the stdin grace. The SIGTERM grace is only for a container, and for the keepers of inner trees.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/containment.h"
#include "core/orphans.h"
#include "core/shutdown.h"
#include "keeper/windows/cleanup_thread.h"
#include "os/windows/job_limits.h"
#include "os/windows/job_members.h"
#include "os/windows/work.h"
#include "protocol/windows/client.h"

namespace contained {

// The next step is due when `handle` is signalled or the time is up. The handle lasts until then.
struct Wait {
  HANDLE handle = nullptr;
  DWORD timeout_ms = INFINITE;
};

// What an owner has, and a keeper lacks.
struct Ownership {
  std::shared_ptr<KeeperHold> hold;
  std::function<bool()> is_output_waiting;
  std::optional<JobLimits> limits;
};

// Destroying an owner's tree leaves it to the keeper. Without a keeper, the kernel then ends it at once.
class JobTree {
 public:
  explicit JobTree(HeldTree tree, Ownership ownership = {});

  const Job& job() const { return tree_.job; }
  HANDLE root() const { return tree_.root.get(); }
  HANDLE harness() const { return tree_.harness.get(); }
  const Containment& containment() const { return containment_; }

  // Gives the keeper its handles. If the owner dies before this, the kernel ends the tree with no grace.
  void share_with_keeper() const {
    if (owner_.hold) owner_.hold->share(tree_);
  }

  // Each of these starts the shutdown, and a step is then due. Ending stdin is the caller's part.
  void close();
  // Without the stdin grace.
  void hurry();
  // Without any grace for a container either.
  void kill();
  // Nobody waits for the end or reads the output, so a default grace goes on while the tree writes.
  void on_harness_gone();
  // A live harness meant to terminate the root, so that goes as soon as the tree is not working. The rest keeps its
  // grace, as a server behind a launcher would without us.
  void on_wrapper_killed();

  // For a keeper whose owner has gone: see SpawnRequest::is_tied.
  void end_root_if_tied();

  void change_graces(std::optional<int> stdin_ms, std::optional<int> term_ms);

  // Restarts the stdin grace because output has arrived, unless the end was asked for.
  void note_output();

  // True if only background jobs are left, and the keeper will hold them until the harness has gone. The owner can then
  // destroy this. It may block while the keeper starts.
  bool leave_jobs_to_keeper();

  // Nothing once the shutdown is over. It does not throw for a step that a later one can make up for.
  std::optional<Wait> step();

  // Blocks for the later looks at a container's engine.
  void await_follow_up() const {
    if (cleanup_) cleanup_->join();
  }

  const std::optional<DWORD>& root_exit_code() const { return root_exit_code_; }
  bool root_was_killed() const { return root_was_killed_; }
  LimitHit limit_hit() const { return limit_hit_; }
  ShutdownReport report() const;

  // Empty unless a container may be left.
  std::string cleanup_error() const { return cleanup_ ? cleanup_->error() : ""; }

 private:
  std::optional<Wait> step_processes();
  std::optional<Wait> try_step();
  std::optional<Wait> step_container();
  bool notice_root_exit();
  void notice_limits();
  JobMembers& members();
  void look();
  void terminate();
  void release_spared();
  Wait wait_for_member(int timeout_ms);

  const HeldTree tree_;
  Ownership owner_;
  const std::string executable_;
  const Containment containment_;
  const ProcessId root_id_;
  HANDLE never_;
  Shutdown shutdown_;
  int container_grace_ms_;
  std::optional<CleanupThread> cleanup_;
  std::optional<JobMembers> members_;  // from when it is first needed
  WorkProbe probe_;
  std::optional<DWORD> root_exit_code_;
  LimitHit limit_hit_;
  int64_t next_look_ = 0;
  int64_t next_sparing_ = 0;
  bool root_was_killed_ = false;
  bool asked_ = false;
  bool harness_gone_ = false;
  bool wrapper_killed_ = false;
  bool has_terminated_ = false;
  bool are_processes_over_ = false;
  bool blind_ = false;  // the last step failed, so the members may be out of date
};

// Runs `act` once, when `handle` is signalled.
struct Trigger {
  HANDLE handle;
  std::function<void()> act;
};

// Steps the tree on this thread until its shutdown is over, or until `may_leave` says so.
void supervise(JobTree& tree, std::vector<Trigger> triggers, const std::function<bool()>& may_leave = nullptr);

}  // namespace contained
