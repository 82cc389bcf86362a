// The members of a job that is closing: finding them, sparing what is the user's, and terminating the rest.
#pragma once

#include <vector>

#include "core/ended.h"
#include "core/sparing.h"
#include "os/windows/descendants.h"
#include "os/windows/job.h"

namespace contained {

class JobMembers {
 public:
  // The caller holds a handle to the root of `rules`.
  JobMembers(const Job& job, const SparingRules& rules) : job_(job), known_(rules.root), sparing_(rules) {}

  // Lists the members again. `must_search` also looks for those that started outside the job.
  void refresh(bool must_search);

  // Reads the evidence on each member. One that is spared is no member from then on.
  void spare();

  // Terminates all but the keepers of inner trees, which it asks to finish. False if there is no such keeper.
  bool terminate_all_but_keepers();
  void terminate_all();
  void terminate(const std::vector<ProcessId>& members);

  // Includes the members that we may not open.
  const std::vector<ProcessId>& ids() const { return members_; }

  // A member's handle, which lasts until the next refresh. Null if we may open none.
  HANDLE any_handle() const;

  const std::vector<Spared>& spared() const { return sparing_.spared(); }
  const Ended& ended() const { return ended_; }

 private:
  void list(bool must_search);
  void note_ended(const std::vector<ProcessId>& members);

  const Job& job_;
  Descendants known_;
  Sparing sparing_;
  std::vector<ProcessId> members_;
  Ended ended_;
};

}  // namespace contained
