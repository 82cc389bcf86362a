// Who is at the other end of another process's descriptor. Each OS implements this in its own folder.
#pragma once

#include <cstdint>
#include <vector>

namespace contained {

// Descriptors 1 and 2 are taken for outputs, and the rest for inputs. Windows has only 0 and 1.
struct Port {
  int pid = 0;
  int fd = 0;

  bool is_output() const { return fd == 1 || fd == 2; }
};

enum class PeerState {
  kUnknown,    // the process has gone, or we may not look, or the OS will not say
  kNotPiped,   // a terminal, a file, the null device, a FIFO that anyone can open again, or closed
  kConnected,  // a pipe or a local stream socket whose other end is open
  kGone,       // a pipe or a local stream socket whose other end no process has open any more
};

struct Peer {
  PeerState state = PeerState::kUnknown;
  // As os::Stream counts them, and 0 where the OS does not say.
  uint64_t channel = 0;
  uint64_t other_end = 0;
  bool backlog = false;  // bytes wait in it for a reader that is still there
  uint32_t queued = 0;   // a measure of those, which changes as they are read
};

// One answer for each port, in order. kGone is taken as proof that a process may be killed, so answer kUnknown when in
// doubt. This never reads, writes, changes a mode or waits, and it throws for no process that it is given.
std::vector<Peer> read_peers(const std::vector<Port>& ports);

}  // namespace contained
