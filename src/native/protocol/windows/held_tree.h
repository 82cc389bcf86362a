// What an owner shares with its keeper on Windows. Messages are as in protocol/message.h. They go one way, over a pipe
// that is the keeper's stdin, and each names a tree by a number.
//
//   hold <tree> <job> <root> <harness> <root session> <verbatim> <tied> <Request>     the handles are the keeper's own
//   graces <tree> <stdin ms> <term ms>     an empty one stays as it is
//   closing <tree>                         the owner has started the shutdown
//   over <tree>                            the owner has finished it
//   end <tree>                             the owner has let go of the tree, so the keeper is to end it
//   keep <tree>                            the same, once the harness has gone
//   the end of the pipe                    `end` for every tree that is left
#pragma once

#include <string>

#include "os/windows/job.h"
#include "protocol/message.h"

namespace contained {

struct HeldTree {
  Job job;
  Handle root;
  Handle harness;  // of a wrapper, if it is known
  int root_session = 0;
  bool verbatim = false;  // these two are as in SpawnRequest
  bool is_root_tied = false;
  Request request;  // it has the command only if that runs a container, which is to be cleaned up

  // With handles of its own.
  HeldTree copy() const;
};

// Copies the tree's handles into the keeper. Throws SystemError.
Message to_hold_message(const std::string& number, const HeldTree& tree, HANDLE keeper);

// Throws ProtocolError.
HeldTree to_held_tree(const Message& hold);

}  // namespace contained
