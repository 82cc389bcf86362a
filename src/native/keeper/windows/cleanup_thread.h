// Ends a tree's container on a thread of its own.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "container/cleanup.h"
#include "os/windows/handle.h"
#include "protocol/message.h"

namespace contained {

// Runs the program of a request, with its environment and folder, and any arguments.
SubprocessRunner subprocess_runner(const Request& like, bool verbatim = false);

class CleanupThread {
 public:
  CleanupThread(ContainerRun run, SubprocessRunner runner);

  // Only the first call counts. `on_over` is called on the thread, once no follow-up is left to do.
  void start(Graces graces, bool client_was_cut_off, std::function<void()> on_over);

  // Waits for the follow-up too.
  void join() const;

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
  Handle thread_;
};

}  // namespace contained
