// How a keeper knows its tree and signals it. The subreaper, the PID namespace and the tracker each implement this.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/containment.h"
#include "core/ended.h"
#include "core/process.h"
#include "core/sparing.h"
#include "os/posix/backstop.h"
#include "os/posix/events.h"
#include "protocol/message.h"

namespace contained {

class Backend {
 public:
  Backend() = default;
  virtual ~Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  // These two run in the root between fork and exec: before it gives up any privilege, and after.
  virtual void enter_root() {}
  virtual void bind_root() {}

  // The root has exec'd, and is our unreaped child.
  void adopt(const SparingRules& rules) {
    sparing_ = Sparing(rules);
    on_adopted(rules.root);
  }

  // Reaps what has exited. Returns the root's status once; until then its pid is safe to signal.
  virtual std::optional<ExitStatus> update() = 0;

  // How often update() is needed without any event, while the tree is open.
  virtual int idle_interval_ms() const { return kForever; }

  // A process that has been spared is no member any more.
  virtual std::vector<Process> members() = 0;

  // The members that have exited, and that nobody has reaped yet.
  virtual std::vector<Process> zombies() = 0;

  // Spares what is the user's, and returns the members that are left. Every signal to the tree does this first.
  std::vector<Process> spare() { return judge(members()); }

  // Asked after the root has exited, and straight after update().
  virtual bool empty() = 0;

  // The members, and the dead that keep the tree from being empty, as one does that a debugger has not let go.
  virtual std::vector<Process> survivors() = 0;

  virtual void on_closing() {}

  // Whether members would be lost, or left unreaped, if the keeper went before them.
  virtual bool is_needed_by_survivors() const { return true; }

  // Signals each member, except the pids that `exempt` picks. SIGTERM is followed by SIGCONT, and counts as the
  // shutdown's.
  using Exempt = std::function<std::set<int>(const std::vector<Process>& members)>;
  void signal(int number, const Exempt& exempt);

  // SIGKILL to every member that can be found now. It is repeated until the tree is empty.
  void kill();

  Ended& ended() { return ended_; }
  const Sparing& sparing() const { return sparing_; }
  const Backstop& backstop() const { return backstop_; }

 protected:
  virtual void on_adopted(ProcessId root) = 0;

  // Lists the members, and then signals those whose pids `choose` returns.
  using Choose = std::function<std::set<int>(const std::vector<Process>& members)>;
  virtual void send(int number, const Choose& choose) = 0;

  virtual void kill_pass(bool is_first) = 0;

  Sparing sparing_;
  Ended ended_;
  Backstop backstop_;
  bool has_killed_ = false;

 private:
  std::vector<Process> judge(const std::vector<Process>& found);
};

// The strongest backend that this OS has for these options. It is made before the root is forked.
std::unique_ptr<Backend> create_backend(const Containment& containment, const std::string& marker, Events& events);

// The one that macOS uses. It knows its tree by evidence alone: see core/tracker.h.
std::unique_ptr<Backend> create_tracker_backend(const Containment& containment, const std::string& marker,
                                                Events& events);

}  // namespace contained
