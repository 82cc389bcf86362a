// Finds the background jobs that are still working after their root has exited, such as `xz <a >a.xz &`.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/process.h"
#include "os/posix/work.h"

namespace contained {

class WorkingJobs {
 public:
  // The pids of all members of each job in which one has worked lately. A job is what descent and pipes connect: a
  // subshell that waits, or the head of a pipeline that is held up, is idle and yet needed.
  // Nothing until there have been two looks far enough apart to tell.
  std::optional<std::set<int>> look(const std::vector<Process>& members, WorkProbe& probe);

 private:
  int64_t next_look_at_ = 0;
  bool has_compared_ = false;
  std::map<ProcessId, int64_t> worked_at_;  // for each member of a job
};

}  // namespace contained
