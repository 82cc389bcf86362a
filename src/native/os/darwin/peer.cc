#include "core/peer.h"

#include <libproc.h>
#include <sys/proc_info.h>
#include <sys/socket.h>

#include <cerrno>

#include "os/darwin/descriptors.h"
#include "os/posix/os.h"

namespace contained {
namespace {

// The kernel gives each end as a hash of its address. It clears the pointer to a peer that has closed, and hashes a
// null pointer to 0.
Peer from_ends(uint64_t own, uint64_t peer, uint32_t queued) {
  if (own == 0) return {};
  return {peer == 0 ? PeerState::kGone : PeerState::kConnected, own, peer, queued > 0, queued};
}

Peer read_peer(Port port) {
  if (const auto pipe = describe_descriptor<pipe_fdinfo>(port.pid, port.fd, PROC_PIDFDPIPEINFO)) {
    const auto& ends = pipe->pipeinfo;
    return from_ends(ends.pipe_handle, ends.pipe_peerhandle, static_cast<uint32_t>(ends.pipe_stat.vst_size));
  }
  if (errno != EBADF) return {};  // EBADF: closed, or of another type
  const os::Stream stream = os::read_stream(port.pid, port.fd);
  if (stream.kind == os::Stream::Kind::kFifo) return {PeerState::kNotPiped, stream.id, stream.other_end};

  const auto socket = describe_descriptor<socket_fdinfo>(port.pid, port.fd, PROC_PIDFDSOCKETINFO);
  if (!socket) return {errno == EBADF || errno == ENOTSOCK ? PeerState::kNotPiped : PeerState::kUnknown};
  const socket_info& info = socket->psi;
  if (info.soi_kind != SOCKINFO_UN || info.soi_type != SOCK_STREAM || (info.soi_options & SO_ACCEPTCONN) != 0) {
    return {PeerState::kNotPiped};
  }
  // What a socket has sent waits in its peer's buffer, and lowers its own high-water mark by as much.
  const uint64_t peer = info.soi_proto.pri_un.unsi_conn_so;
  const bool is_full = peer != 0 && static_cast<int64_t>(info.soi_snd.sbi_hiwat) < info.soi_snd.sbi_lowat;
  const uint32_t shortfall = is_full ? info.soi_snd.sbi_lowat - info.soi_snd.sbi_hiwat : 0;
  return from_ends(info.soi_so, peer, port.is_output() ? shortfall : info.soi_rcv.sbi_cc);
}

}  // namespace

std::vector<Peer> read_peers(const std::vector<Port>& ports) {
  std::vector<Peer> peers;
  peers.reserve(ports.size());
  for (const Port& port : ports) peers.push_back(read_peer(port));
  return peers;
}

}  // namespace contained
