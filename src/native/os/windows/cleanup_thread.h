// Ends a tree's container on a thread of its own. Nothing of ours outlives a crash here, so then it falls to `reap`.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "container/cleanup.h"
#include "os/windows/spawn.h"

namespace contained {

// Runs the program of a request, with its environment and folder, and any arguments.
SubprocessRunner subprocess_runner(const SpawnRequest& like);

class CleanupThread {
 public:
  // Adds our labels to the run.
  CleanupThread(ContainerRun& run, const SpawnRequest& request);

  // Only the first call counts.
  void start(Graces graces, bool client_was_cut_off);

  // Signalled once there is a result.
  HANDLE done() const { return shared_->done.get(); }

  // Empty, or why the container may not have gone.
  std::string error() const { return is_signalled(done()) ? shared_->error : "the cleanup could not be started"; }

 private:
  // The thread may outlive us.
  struct Shared {
    std::optional<Cleanup> cleanup;
    Handle done = create_event();
    std::string error;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  bool has_started_ = false;
};

}  // namespace contained
