// On Linux, has the kernel SIGKILL the root's process group once nobody is left to end the tree.
//
// When one end of a socket pair closes, the other end's O_ASYNC owner is sent a signal of our choosing. The kernel
// closes a dead process's descriptors in no promised order, so both ends are armed. It holds the group by reference
// rather than by number, so the signal can never reach a later group with the same id.
//
// The keeper holds both ends. Under `daemons: 'auto'` its owner holds copies, so that a killed keeper does not take
// along a member that the owner's sweep would spare.
#pragma once

#include <fcntl.h>
#include <sys/socket.h>

#include <vector>

#include "os/posix/descriptor.h"

namespace contained {

class Backstop {
 public:
  // One without ends does nothing.
  Backstop() = default;
  explicit Backstop(std::vector<Descriptor> ends) : ends_(std::move(ends)) {}

  const std::vector<Descriptor>& ends() const { return ends_; }

  // Kills the group now.
  void fire() const {
    for (const Descriptor& end : ends_) shutdown(end.get(), SHUT_RDWR);
  }

  // For every holder of a copy.
  void disarm() const {
    for (const Descriptor& end : ends_) fcntl(end.get(), F_SETFL, 0);
  }

 private:
  std::vector<Descriptor> ends_;
};

}  // namespace contained
