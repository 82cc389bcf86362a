// The keepers that one JavaScript thread has started, so that a Worker can end at any instruction and leave nothing.
#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "protocol/client.h"

namespace contained::addon {

class Keepers {
 public:
  Keepers() = default;
  Keepers(const Keepers&) = delete;
  Keepers& operator=(const Keepers&) = delete;

  // Closes the sockets that JavaScript never took, and reaps the keepers in the background as they finish.
  ~Keepers();

  // The sockets stay ours until confirm(). The first is the lifeline.
  void add(int pid, const std::vector<int>& sockets, LostKeeper if_lost);
  void confirm(int pid);
  LostKeeper if_lost(int pid) const { return entries_.at(pid).if_lost; }

  // These ignore a pid that is not an unreaped keeper of ours.
  void tell(int pid, const Message& message) const;
  void abandon(int pid);  // for a start that JavaScript could not finish: hangs up, and waits
  void reap(int pid);
  void kill(int pid) const;

 private:
  // A descriptor number is reused once JavaScript closes it, but its socket's inode is not.
  struct Socket {
    int fd;
    dev_t device;
    ino_t inode;

    bool is_open() const;
  };
  struct Entry {
    std::vector<Socket> sockets;
    LostKeeper if_lost;
    bool confirmed = false;

    void hang_up() const;
  };

  std::map<int, Entry> entries_;
};

}  // namespace contained::addon
