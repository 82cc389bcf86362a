#pragma once

#include <functional>
#include <string>
#include <vector>

#include "os/windows/handle.h"
#include "os/windows/job.h"

namespace contained {

struct SpawnRequest {
  std::string file;
  std::vector<std::string> argv;
  std::string cwd;  // empty for our own
  std::vector<std::string> env;
  std::string marker;
  std::vector<HANDLE> descriptors;  // at least three; null leaves one closed
  bool shares_descriptors = false;  // some are our own, rather than made for the root
  bool hide = false;
  bool verbatim = false;
  bool share_terminal = false;
  // The root ends as soon as its owner does, as Node's own children do. The rest of its tree still gets the grace.
  bool is_tied = false;
  bool is_detached = false;  // it gets no console at all
  // A batch file in a UNC folder is refused, unless this is set. Then it runs, and this is called with a warning.
  std::function<void(const std::string&)> warn;
};

// Starts the root inside `job` and returns its handle. Throws SystemError or RefusedCommand.
Handle spawn_in_job(const Job& job, const SpawnRequest& request);

// Starts a process of our own that may outlive us. Throws as spawn_in_job() does.
Handle spawn_uncontained(const SpawnRequest& request);

}  // namespace contained
