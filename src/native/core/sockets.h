// The sockets that other processes hold, as evidence for sparing them. Each OS implements what reads them in its own
// folder.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace contained {

// A Unix or TCP socket that listens or is connected.
struct Socket {
  uint64_t id = 0;
  uint64_t peer = 0;  // the id of its other end. 0 for a listener, and for a connection to another machine
  // A path, or what tcp_address() gives. An accepted socket has its listener's, and a socket pair has none.
  std::string address;
  std::string peer_address;
  bool listens = false;
};

// Answers for one moment: it may read all of the machine's sockets once, when it first needs one.
class SocketTable {
 public:
  SocketTable();
  ~SocketTable();
  SocketTable(const SocketTable&) = delete;
  SocketTable& operator=(const SocketTable&) = delete;

  // None if the process has gone or is hidden from us.
  std::vector<Socket> held_by(int pid);

 private:
  struct Cache;
  std::unique_ptr<Cache> cache_;
};

// How many descriptors it has open. This takes far less time than asking what they are.
size_t count_descriptors(int pid);

struct Endpoint {
  std::string host;  // the 4 or 16 bytes of an address
  int port = 0;
};

std::string tcp_address(int port);

// Both ends of a connection can work out each other's id, since it is a digest of the two endpoints.
Socket tcp_socket(Endpoint local, Endpoint remote, bool listens);

}  // namespace contained
