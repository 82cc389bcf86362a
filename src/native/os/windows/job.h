#pragma once

#include <vector>

#include "core/process.h"
#include "os/windows/handle.h"

namespace contained {

struct Member {
  ProcessId id;
  Handle process;  // empty if we may not open it
};

inline std::vector<ProcessId> ids_of(const std::vector<Member>& members) {
  std::vector<ProcessId> ids(members.size());
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = members[i].id;
  return ids;
}

// A Job Object whose processes the kernel ends when its last handle is closed.
class Job {
 public:
  explicit Job(bool allow_breakaway);
  explicit Job(Handle existing) : handle_(std::move(existing)) {}

  HANDLE get() const { return handle_.get(); }

  // The processes that have not exited, without the console hosts that Windows adds. Empty only if, at some instant
  // during the call, there was none.
  std::vector<Member> members() const;

  void terminate() const;

  // A process cannot leave a job. So this lifts the job's limits, and lets all of its processes outlive its handles.
  void release() const;

 private:
  std::vector<DWORD> pids() const;

  Handle handle_;
};

// In ten-thousandths of all the processors, or 0 for no limit. False on failure.
bool set_cpu_rate(HANDLE job, DWORD rate);

// A request to break away fails unless the innermost job permits it, and then leads only as far as the first job that
// does not. So with this one inside a Job, the request succeeds and the process stays in the Job.
Handle create_inner_job();

// The exit code of a process that we end by force, as with Node's kill().
inline constexpr UINT kExitTerminated = 1;

}  // namespace contained
