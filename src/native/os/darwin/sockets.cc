#include "core/sockets.h"

#include <arpa/inet.h>
#include <libproc.h>
#include <sys/proc_info.h>
#include <sys/socket.h>

#include <cstring>
#include <optional>

#include "os/darwin/descriptors.h"

namespace contained {
namespace {

std::string path_of(const sockaddr_un& address) {
  return {address.sun_path, strnlen(address.sun_path, sizeof(address.sun_path))};
}

std::optional<Socket> describe_unix(const socket_info& info) {
  const un_sockinfo& local = info.soi_proto.pri_un;
  const bool listens = (info.soi_options & SO_ACCEPTCONN) != 0;
  if (!listens && local.unsi_conn_so == 0) return std::nullopt;
  return Socket{info.soi_so, local.unsi_conn_so, path_of(local.unsi_addr.ua_sun), path_of(local.unsi_caddr.ua_sun),
                listens};
}

std::optional<Socket> describe_tcp(const tcp_sockinfo& tcp) {
  if (tcp.tcpsi_state != TSI_S_LISTEN && tcp.tcpsi_state != TSI_S_ESTABLISHED) return std::nullopt;
  const in_sockinfo& ends = tcp.tcpsi_ini;
  // An IPv4 address is in the last four of the sixteen bytes.
  const size_t padding = (ends.insi_vflag & INI_IPV4) != 0 ? sizeof(in6_addr) - sizeof(in_addr) : 0;
  const auto endpoint = [padding](const in6_addr& host, int port) {
    return Endpoint{{reinterpret_cast<const char*>(&host) + padding, sizeof(host) - padding},
                    ntohs(static_cast<uint16_t>(port))};
  };
  return tcp_socket(endpoint(ends.insi_laddr.ina_6, ends.insi_lport), endpoint(ends.insi_faddr.ina_6, ends.insi_fport),
                    tcp.tcpsi_state == TSI_S_LISTEN);
}

}  // namespace

// One call says all that we need about a socket, so there is nothing to keep.
struct SocketTable::Cache {};

SocketTable::SocketTable() = default;
SocketTable::~SocketTable() = default;

std::vector<Socket> SocketTable::held_by(int pid) {
  std::vector<Socket> sockets;
  for (const proc_fdinfo& entry : list_descriptors(pid)) {
    if (entry.proc_fdtype != PROX_FDTYPE_SOCKET) continue;
    const auto info = describe_descriptor<socket_fdinfo>(pid, entry.proc_fd, PROC_PIDFDSOCKETINFO);
    std::optional<Socket> socket;
    if (info && info->psi.soi_kind == SOCKINFO_UN) socket = describe_unix(info->psi);
    if (info && info->psi.soi_kind == SOCKINFO_TCP) socket = describe_tcp(info->psi.soi_proto.pri_tcp);
    if (socket) sockets.push_back(std::move(*socket));
  }
  return sockets;
}

size_t count_descriptors(int pid) { return list_descriptors(pid).size(); }

}  // namespace contained
