// The process that ends a tree's container. The keeper double-forks it before it becomes the subreaper, so it is no
// member of the tree. It can therefore run the engine's commands after the tree's PID namespace has gone, and it acts
// by itself if the keeper is killed.
#pragma once

#include <optional>
#include <string>

#include "container/run.h"
#include "core/shutdown.h"
#include "os/posix/descriptor.h"
#include "protocol/message.h"

namespace contained {

// The keeper's side. Only the constructor blocks.
class CleanupProcess {
 public:
  // Adds our labels to the run.
  CleanupProcess(ContainerRun& run, const Request& request, const Containment& containment);

  // Once the engine's client has exited. Only the first call counts.
  void start(Graces graces, ExitStatus client);

  // Takes in what the process has said. Call it often while is_working().
  void poll();

  bool is_working() const { return deadline_ && !result_; }

  // While this is true, the engine is being asked whether the container ran out of memory.
  bool is_checking_memory() const { return is_checking_memory_; }
  bool was_out_of_memory() const { return was_out_of_memory_; }

  // Once it has finished: empty, or why the container may not have gone.
  const std::optional<std::string>& result() const { return result_; }

 private:
  Descriptor socket_;
  bool can_check_memory_;
  bool is_checking_memory_ = false;
  bool was_out_of_memory_ = false;
  std::optional<int64_t> deadline_;
  std::optional<std::string> result_;
};

}  // namespace contained
