#include "os/linux/sock_diag.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>

#include <algorithm>
#include <optional>

#include "os/posix/descriptor.h"

namespace contained {
namespace {

// Unix sockets use TCP's numbers for their states.
constexpr uint8_t kEstablished = 1;
constexpr uint8_t kListening = 10;
constexpr uint8_t kShutDownBothWays = 3;

template <typename Value>
Value read_value(std::string_view bytes) {
  Value value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// Takes the next of the length-prefixed, aligned records that netlink nests, and leaves its payload in `payload`.
template <typename Header, typename Length>
std::optional<Header> take_record(std::string_view& bytes, Length Header::* length, std::string_view& payload) {
  const auto header = read_value<Header>(bytes);
  const size_t size = header.*length;
  if (size < sizeof header || size > bytes.size()) return std::nullopt;
  payload = bytes.substr(sizeof header, size - sizeof header);
  bytes.remove_prefix(std::min<size_t>(NLMSG_ALIGN(size), bytes.size()));
  return header;
}

// Calls `note` with the report on each socket that the query asks for.
template <typename Query, typename Note>
void dump(const Query& query, Note note) {
  const Descriptor netlink(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  struct {
    nlmsghdr header;
    Query body;
  } request{{}, query};
  request.header.nlmsg_len = sizeof request;
  request.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  request.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
  if (!netlink || send(netlink.get(), &request, sizeof request, 0) == -1) return;

  std::string buffer(size_t{32} * 1024, '\0');
  for (;;) {
    // The kernel writes each part of a dump during the call that asks for it, so there is nothing to wait for.
    const ssize_t length = recv(netlink.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (length <= 0) return;
    std::string_view bytes(buffer.data(), static_cast<size_t>(length));
    std::string_view payload;
    while (const auto message = take_record(bytes, &nlmsghdr::nlmsg_len, payload)) {
      if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY) return;  // the end, or an error
      note(payload);
    }
  }
}

void note_unix_socket(std::string_view report, UnixSockets& sockets) {
  if (report.size() < sizeof(unix_diag_msg)) return;
  const auto header = read_value<unix_diag_msg>(report);
  report.remove_prefix(sizeof header);
  UnixSocket& socket = sockets[header.udiag_ino];
  socket.is_stream = header.udiag_type == SOCK_STREAM;
  socket.is_connected = header.udiag_state == kEstablished;
  socket.listens = header.udiag_state == kListening;
  std::string_view value;
  while (const auto attribute = take_record(report, &rtattr::rta_len, value)) {
    if (attribute->rta_type == UNIX_DIAG_NAME) socket.name = value;
    if (attribute->rta_type == UNIX_DIAG_PEER) socket.peer = read_value<uint32_t>(value);
    if (attribute->rta_type == UNIX_DIAG_SHUTDOWN)
      socket.is_shut_down = read_value<uint8_t>(value) == kShutDownBothWays;
    if (attribute->rta_type != UNIX_DIAG_RQLEN) continue;
    const auto queues = read_value<unix_diag_rqlen>(value);
    socket.unread = queues.udiag_rqueue;
    socket.unsent = queues.udiag_wqueue;
  }
}

void note_tcp_socket(std::string_view report, TcpSockets& sockets) {
  const auto socket = read_value<inet_diag_msg>(report);
  const size_t host_bytes = socket.idiag_family == AF_INET ? sizeof(in_addr) : sizeof(in6_addr);
  const auto endpoint = [host_bytes](const uint32_t* host, uint16_t port) {
    return Endpoint{{reinterpret_cast<const char*>(host), host_bytes}, ntohs(port)};
  };
  sockets[socket.idiag_inode] =
      tcp_socket(endpoint(socket.id.idiag_src, socket.id.idiag_sport),
                 endpoint(socket.id.idiag_dst, socket.id.idiag_dport), socket.idiag_state == kListening);
}

}  // namespace

UnixSockets read_unix_sockets() {
  unix_diag_req query{};
  query.sdiag_family = AF_UNIX;
  query.udiag_states = ~0U;
  query.udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER | UDIAG_SHOW_RQLEN;
  UnixSockets sockets;
  dump(query, [&](std::string_view report) { note_unix_socket(report, sockets); });
  return sockets;
}

TcpSockets read_tcp_sockets() {
  TcpSockets sockets;
  for (const int family : {AF_INET, AF_INET6}) {
    inet_diag_req_v2 query{};
    query.sdiag_family = family;
    query.sdiag_protocol = IPPROTO_TCP;
    query.idiag_states = (1U << kEstablished) | (1U << kListening);
    dump(query, [&](std::string_view report) { note_tcp_socket(report, sockets); });
  }
  return sockets;
}

}  // namespace contained
