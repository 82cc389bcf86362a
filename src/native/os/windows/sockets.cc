// Windows lists TCP sockets with the pid of each one's process. It has no such list of Unix sockets.
#include "core/sockets.h"

#include <cstdint>
#include <map>

#include "os/windows/handle.h"

// Each of these needs those above it.
#include <winsock2.h>

#include <ws2tcpip.h>

#include <iphlpapi.h>

namespace contained {
namespace {

using SocketsByPid = std::map<int, std::vector<Socket>>;

// In words, for the alignment that the rows need.
std::vector<DWORD> read_tcp_table(ULONG family) {
  static auto* const get_table = load_function<decltype(GetExtendedTcpTable)>(L"iphlpapi.dll", "GetExtendedTcpTable");
  for (DWORD size = 16 * 1024;; size += size / 2) {
    std::vector<DWORD> words(size / sizeof(DWORD) + 1);
    const DWORD error = get_table(words.data(), &size, FALSE, family, TCP_TABLE_OWNER_PID_ALL, 0);
    if (error == NO_ERROR) return words;
    // A machine without IPv6 refuses that table.
    if (error != ERROR_INSUFFICIENT_BUFFER) return {0};
  }
}

// The address and the port are in network byte order.
template <typename Address>
Endpoint to_endpoint(const Address& address, DWORD port) {
  return {{reinterpret_cast<const char*>(&address), sizeof address},
          static_cast<int>((port & 0xff) << 8 | (port >> 8 & 0xff))};
}

std::pair<Endpoint, Endpoint> endpoints_of(const MIB_TCPROW_OWNER_PID& row) {
  return {to_endpoint(row.dwLocalAddr, row.dwLocalPort), to_endpoint(row.dwRemoteAddr, row.dwRemotePort)};
}

std::pair<Endpoint, Endpoint> endpoints_of(const MIB_TCP6ROW_OWNER_PID& row) {
  return {to_endpoint(row.ucLocalAddr, row.dwLocalPort), to_endpoint(row.ucRemoteAddr, row.dwRemotePort)};
}

// A table is a count, and then its rows.
template <typename Row>
void add_sockets(ULONG family, SocketsByPid& sockets) {
  const std::vector<DWORD> table = read_tcp_table(family);
  const auto* rows = reinterpret_cast<const Row*>(table.data() + 1);
  for (const Row* row = rows; row != rows + table.front(); ++row) {
    const bool listens = row->dwState == MIB_TCP_STATE_LISTEN;
    if (!listens && row->dwState != MIB_TCP_STATE_ESTAB) continue;
    const auto [local, remote] = endpoints_of(*row);
    sockets[static_cast<int>(row->dwOwningPid)].push_back(tcp_socket(local, remote, listens));
  }
}

}  // namespace

struct SocketTable::Cache {
  SocketsByPid sockets;
};

SocketTable::SocketTable() = default;
SocketTable::~SocketTable() = default;

std::vector<Socket> SocketTable::held_by(int pid) {
  if (!cache_) {
    auto cache = std::make_unique<Cache>();
    add_sockets<MIB_TCPROW_OWNER_PID>(AF_INET, cache->sockets);
    add_sockets<MIB_TCP6ROW_OWNER_PID>(AF_INET6, cache->sockets);
    cache_ = std::move(cache);
  }
  return cache_->sockets[pid];
}

// Every process has far more handles than its stdio, so counting them would rule none out.
size_t count_descriptors(int /*pid*/) { return SIZE_MAX; }

}  // namespace contained
