#include "core/sockets.h"

#include <string_view>

#include "core/fields.h"

namespace contained {
namespace {

constexpr size_t kIpv4Bytes = 4;
constexpr char kLoopbackNetwork = 127;

// An IPv6 listener sees an IPv4 client as ::ffff:a.b.c.d.
void unmap(std::string& host) {
  constexpr std::string_view kMapped("\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
  if (starts_with(host, kMapped)) host.erase(0, kMapped.size());
}

uint64_t id_of(const Endpoint& near_end, const Endpoint& far_end) {
  return digest(near_end.host + tcp_address(near_end.port) + ' ' + far_end.host + tcp_address(far_end.port));
}

}  // namespace

std::string tcp_address(int port) { return "tcp:" + std::to_string(port); }

Socket tcp_socket(Endpoint local, Endpoint remote, bool listens) {
  unmap(local.host);
  unmap(remote.host);
  if (listens) return {id_of(local, {}), 0, tcp_address(local.port), "", true};
  const bool is_loopback = remote.host.size() == kIpv4Bytes && remote.host.front() == kLoopbackNetwork;
  const uint64_t peer = is_loopback || remote.host == local.host ? id_of(remote, local) : 0;
  return {id_of(local, remote), peer, tcp_address(local.port), tcp_address(remote.port), false};
}

}  // namespace contained
