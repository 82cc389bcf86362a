// Processes that are known by descent. Windows keeps a parent's pid after its exit, when a later process may take it.
// But no pid passes on while a handle to its process is open, so this holds one to each.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "core/process.h"
#include "os/windows/handle.h"

namespace contained {

class Descendants {
 public:
  // The caller holds a handle to `ancestor`, or is that process. A pid of -1 names no ancestor, so that a search starts
  // only from what add() was given.
  explicit Descendants(ProcessId ancestor) : ancestor_(ancestor) {}

  const std::map<ProcessId, Handle>& held() const { return held_; }
  void add(ProcessId id, Handle process) { held_.try_emplace(id, std::move(process)); }

  // Adds what those that we hold have started, and the parentless processes that `is_orphan` picks. It leaves out
  // `others`, and so all that is below them.
  void search(const std::function<bool(int pid)>& is_orphan = nullptr, const std::vector<ProcessId>& others = {});

  // Forget only those that had exited before a search, which has then found their children.
  std::vector<ProcessId> exited() const;
  void forget(const std::vector<ProcessId>& ids);

  std::vector<ProcessId> ids() const;

 private:
  bool has_parent_here(const Process& process) const;

  const ProcessId ancestor_;
  std::map<ProcessId, Handle> held_;
};

}  // namespace contained
