// Looks at another process's descriptor without taking it: pidfd_getfd() would need the right to trace it.
#include "core/peer.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <optional>
#include <string>

#include "os/linux/sock_diag.h"
#include "os/posix/os.h"

namespace contained {
namespace {

std::string entry_of(int pid, int fd) { return "/proc/" + std::to_string(pid) + "/fd/" + std::to_string(fd); }

// Opening a pipe through /proc makes one more end of the same direction, with flags of its own. A reader sees a hang-up
// once no writer is left, and a writer an error once no reader is.
Peer peer_of_pipe(Port port, const os::Stream& pipe) {
  const bool named = pipe.kind == os::Stream::Kind::kFifo;
  Peer peer{named ? PeerState::kNotPiped : PeerState::kUnknown, pipe.id, pipe.other_end};
  // Opening a device can have effects, so make sure first that this still is the pipe.
  const Descriptor pinned(open(entry_of(port.pid, port.fd).c_str(), O_PATH | O_CLOEXEC));
  if (!pinned || !os::read_stream(getpid(), pinned.get()).same_as(pipe)) return peer;
  const int access = port.is_output() ? O_WRONLY : O_RDONLY;
  const Descriptor end(open(entry_of(getpid(), pinned.get()).c_str(), access | O_NONBLOCK | O_CLOEXEC));
  pollfd watch{end.get(), 0, 0};
  int unread = 0;
  if (!end || poll(&watch, 1, 0) == -1 || ioctl(end.get(), FIONREAD, &unread) == -1) return peer;
  if (!named) peer.state = (watch.revents & (POLLHUP | POLLERR)) != 0 ? PeerState::kGone : PeerState::kConnected;
  peer.backlog = unread > 0 && (watch.revents & POLLERR) == 0;
  peer.queued = unread;
  return peer;
}

Peer peer_of_socket(Port port, uint64_t inode, const UnixSocket& socket) {
  // A peer that is yet to be accepted has no inode either, but only one that closed has shut us down.
  const bool gone = socket.peer == 0 && socket.is_shut_down;
  PeerState state = gone ? PeerState::kGone : PeerState::kConnected;
  if (!socket.is_stream || (!gone && !socket.is_connected)) state = PeerState::kNotPiped;
  const uint32_t queued = port.is_output() ? socket.unsent : socket.unread;
  return {state, inode, socket.peer, queued > 0, queued};
}

Peer read_peer(Port port, std::optional<UnixSockets>& sockets) {
  const os::Stream stream = os::read_stream(port.pid, port.fd);
  if (stream.kind == os::Stream::Kind::kUnknown) return {};
  if (!stream.is_channel()) return {PeerState::kNotPiped};
  if (stream.kind != os::Stream::Kind::kSocket) return peer_of_pipe(port, stream);
  if (!sockets) sockets = read_unix_sockets();
  const auto found = sockets->find(stream.id);
  if (found == sockets->end()) return {PeerState::kUnknown, stream.id};
  return peer_of_socket(port, stream.id, found->second);
}

}  // namespace

std::vector<Peer> read_peers(const std::vector<Port>& ports) {
  std::optional<UnixSockets> sockets;
  std::vector<Peer> peers;
  peers.reserve(ports.size());
  for (const Port& port : ports) peers.push_back(read_peer(port, sockets));
  return peers;
}

}  // namespace contained
