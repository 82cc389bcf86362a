// Starts a tree on Windows, for the addon and the wrapper.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "keeper/windows/job_tree.h"
#include "os/windows/spawn.h"

namespace contained {

// Adds the marker to the request. `harness` is that of a wrapper, and otherwise null. Throws as spawn_in_job() does.
std::unique_ptr<JobTree> start_tree(SpawnRequest spawn, const std::vector<std::string>& flags, HANDLE harness,
                                    Ownership ownership);

}  // namespace contained
