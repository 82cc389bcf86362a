#include "core/sockets.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <optional>

#include "os/linux/procfs.h"
#include "os/linux/sock_diag.h"
#include "os/posix/os.h"

namespace contained {
namespace {

std::string folder_of(int pid) { return "/proc/" + std::to_string(pid) + "/fd"; }

}  // namespace

struct SocketTable::Cache {
  std::optional<UnixSockets> unix_sockets;
  std::optional<TcpSockets> tcp_sockets;

  std::optional<Socket> find(uint64_t inode) {
    if (!unix_sockets) unix_sockets = read_unix_sockets();
    if (const auto found = unix_sockets->find(inode); found != unix_sockets->end()) {
      const UnixSocket& socket = found->second;
      if (!socket.listens && socket.peer == 0) return std::nullopt;
      const auto peer = socket.listens ? unix_sockets->end() : unix_sockets->find(socket.peer);
      return Socket{inode, socket.peer, socket.name, peer == unix_sockets->end() ? "" : peer->second.name,
                    socket.listens};
    }
    if (!tcp_sockets) tcp_sockets = read_tcp_sockets();
    const auto found = tcp_sockets->find(inode);
    return found == tcp_sockets->end() ? std::nullopt : std::optional(found->second);
  }
};

SocketTable::SocketTable() : cache_(std::make_unique<Cache>()) {}
SocketTable::~SocketTable() = default;

std::vector<Socket> SocketTable::held_by(int pid) {
  std::vector<Socket> sockets;
  for (const int fd : list_proc_directory(AT_FDCWD, folder_of(pid))) {
    const os::Stream stream = os::read_stream(pid, fd);
    if (stream.kind != os::Stream::Kind::kSocket) continue;
    if (auto socket = cache_->find(stream.id)) sockets.push_back(std::move(*socket));
  }
  return sockets;
}

size_t count_descriptors(int pid) {
  // From Linux 6.2 the folder's size is their number. Before that it is 0.
  struct stat folder{};
  if (stat(folder_of(pid).c_str(), &folder) == 0 && folder.st_size > 0) return folder.st_size;
  return list_proc_directory(AT_FDCWD, folder_of(pid)).size();
}

}  // namespace contained
