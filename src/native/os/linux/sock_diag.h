// The sockets of our network namespace, as the kernel's sock_diag lists them. Each table is keyed by inode, and is
// empty on a kernel that was built without that part of sock_diag.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "core/sockets.h"

namespace contained {

struct UnixSocket {
  bool is_stream = false;
  bool is_connected = false;
  bool listens = false;
  bool is_shut_down = false;  // both ways
  uint32_t peer = 0;          // 0 once that has closed, and until it has been accepted
  uint32_t unread = 0;
  uint32_t unsent = 0;  // what its peer has yet to read
  std::string name;
};

using UnixSockets = std::unordered_map<uint64_t, UnixSocket>;
UnixSockets read_unix_sockets();

// Those that listen or are established.
using TcpSockets = std::unordered_map<uint64_t, Socket>;
TcpSockets read_tcp_sockets();

}  // namespace contained
