// The process that ends a tree's container. It is forked before the keeper takes hold, and orphaned, so it is no
// member: it can run the engine's command when the tree's PID namespace has gone, and it acts by itself if the keeper
// is killed.
#pragma once

#include <optional>
#include <string>

#include "container/run.h"
#include "core/shutdown.h"
#include "os/posix/descriptor.h"
#include "protocol/message.h"

namespace contained {

class CleanupProcess {
 public:
  // Claims the run.
  CleanupProcess(ContainerRun& run, const Request& request, const Containment& containment);

  // Of the container, whose client has just exited. It blocks.
  bool was_out_of_memory(ExitStatus client);

  // Blocks until the container has gone. Empty, or why it may not have.
  std::string clean_up(Graces graces, ExitStatus client);

 private:
  std::optional<std::string> ask(const Message& message, int64_t patience_ms);

  Descriptor line_;
  bool can_tell_memory_;
};

}  // namespace contained
