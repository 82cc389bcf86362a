// How a keeper knows its tree and signals it. The subreaper, the PID namespace and the tracker each implement this.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/containment.h"
#include "core/process.h"
#include "os/posix/events.h"
#include "protocol/message.h"

namespace contained {

class Hold {
 public:
  Hold() = default;
  virtual ~Hold() = default;
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;

  // These two run in the root between fork and exec: before it gives up any privilege, and after.
  virtual void enter_root() {}
  virtual void bind_root() {}

  // The root has exec'd, and is our unreaped child.
  virtual void adopt(ProcessId root) = 0;

  // Takes in what has happened since the last call. Gives the root's status once; until then its pid is safe to signal.
  virtual std::optional<ExitStatus> update() = 0;

  // How often update() is needed without any event, while the tree is open.
  virtual int idle_interval_ms() const { return kForever; }

  virtual std::vector<Process> members() = 0;

  // Asked after the root has exited, and straight after update().
  virtual bool empty() = 0;

  // The members, and the dead that keep the tree from being empty, as one does that a debugger has not let go.
  virtual std::vector<Process> survivors() = 0;

  virtual void on_closing() {}

  // Whether members would be lost, or left unreaped, if the keeper went before them.
  virtual bool is_needed_by_survivors() const { return true; }

  // To each member but for the pids that `exempt` picks. SIGTERM is followed by SIGCONT, and counts as the ladder's.
  using Exempt = std::function<std::set<int>(const std::vector<Process>& members)>;
  virtual void signal(int number, const Exempt& exempt) = 0;

  // SIGKILL to every member that can be found now. It is repeated until the tree is empty.
  virtual void kill() = 0;

  size_t signalled_count() const { return signalled_.size(); }

  // True the first time.
  bool note_signalled(int pid) { return signalled_.insert(pid).second; }
  bool was_signalled(int pid) const { return signalled_.count(pid) > 0; }

 private:
  std::unordered_set<int> signalled_;
};

// The strongest hold that this OS has for these options. It is made before the root is forked.
std::unique_ptr<Hold> create_hold(const Containment& containment, const std::string& marker, Events& events);

}  // namespace contained
