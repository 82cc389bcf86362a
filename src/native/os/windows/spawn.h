#pragma once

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
};

// Starts the root inside `job` and returns its handle. Throws SystemError or RefusedCommand.
Handle spawn_in_job(const Job& job, const SpawnRequest& request);

}  // namespace contained
