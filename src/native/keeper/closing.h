// Runs the shutdown of a keeper's tree, and gives filters, working jobs and inner trees the time that they need.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "core/containment.h"
#include "core/shutdown.h"
#include "keeper/backend.h"
#include "os/posix/drain.h"
#include "os/posix/jobs.h"
#include "os/posix/work.h"

namespace contained {

class Closing {
 public:
  Closing(const Containment& containment, Backend& backend)
      : backend_(backend),
        keep_after_root_(containment.keep_after_root),
        is_server_(containment.is_server),
        shutdown_(containment.stdin_grace_ms, containment.term_grace_ms) {
    shutdown_.allow_extension(!containment.stdin_grace_given, !containment.term_grace_given);
  }

  // Notes our stdio, which the tree shares, so call it before closing those descriptors.
  void note_stdio() {
    drain_.emplace();
    probe_.emplace();
  }

  // Between these two, only a container's client is signalled. Rootless Podman's own processes are members, and it
  // cannot record the end of a container whose monitor was killed.
  void defer_to_engine(int client_pid) { client_pid_ = client_pid; }
  void resume();

  // Someone wants the end, or the owner has gone.
  void ask();
  void change_graces(std::optional<int> stdin_ms, std::optional<int> term_ms) {
    shutdown_.change_graces(stdin_ms, term_ms);
  }
  // Signals every member now. SIGTERM counts as the second stage, so its grace begins.
  void cancel(int number);
  // Whoever killed the wrapper wants the server gone, so the stdin grace ends as soon as the tree is not working.
  void on_wrapper_killed();
  void hurry();
  void skip_graces();
  void on_root_exit(ExitStatus status);

  // Does what is due. It can be called again after it has thrown.
  void step();

  // Until the next step, or kForever.
  int timeout_ms() const;

  bool is_open() const { return shutdown_.stage() == Shutdown::Stage::kOpen; }
  bool root_has_exited() const { return root_exited_at_.has_value(); }
  // Whether a filter has been seen since the root's exit, which may still hold its output.
  bool has_filters() const { return others_.has_value(); }
  bool has_given_up() const { return shutdown_.stage() == Shutdown::Stage::kGivenUp; }
  const char* ended_by() const;
  Graces graces_left() const { return shutdown_.graces_left(now_ms()); }
  int64_t duration_ms() const { return shutdown_.duration(now_ms()); }

 private:
  void start(bool asked);
  bool needs_work_looks() const;
  void look_at_work();
  bool is_stdin_served();
  bool is_settling(const std::vector<Process>& members, int64_t since_exit_ms);
  void wait_for_filters(const Flow& flow, const std::vector<Process>& members);
  void terminate(const std::set<int>& filters);
  void step_client();
  void hurry_inner_trees();
  void kill();

  Backend& backend_;
  const bool keep_after_root_;
  const bool is_server_;
  Shutdown shutdown_;
  // While filters or working jobs hold the shutdown up, the other members follow this copy of it.
  std::optional<Shutdown> others_;
  std::optional<Shutdown> highest_;  // the copy that got furthest
  std::optional<WorkingJobs> jobs_;  // only if the root succeeded
  std::optional<Drain> drain_;
  std::optional<WorkProbe> probe_;
  std::vector<ProcessId> inner_keepers_;
  std::set<ProcessId> early_members_;  // seen just after the root's exit
  std::optional<int64_t> root_exited_at_;
  int64_t next_hurry_at_ = 0;
  int64_t next_kill_at_ = 0;
  int64_t next_work_look_at_ = 0;
  int client_pid_ = 0;
  bool asked_ = false;
  bool hurried_ = false;
  bool wrapper_killed_ = false;
  bool terminated_ = false;
};

}  // namespace contained
