// What the sockets of a tree's members say about each of them. Sockets are read when a question first needs them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/process.h"
#include "core/sockets.h"
#include "core/windows_evidence.h"

namespace contained {

class Connections {
 public:
  Connections(const std::vector<Process>& members, ProcessId owner);

  bool listens(int pid);

  // Whether it is a client of an X or Wayland server that no member runs. `display` is its DISPLAY.
  bool is_on_outside_display(int pid, std::string_view display);

  // Makes these count as accepted connections too.
  void add_pipe_clients(PipeClients clients) { pipe_clients_.merge(clients); }

  // Whether it has accepted a local connection from a process that is neither the owner nor in `doomed`.
  bool has_outside_client(int pid, const std::set<int>& doomed);

  // The other members that hold the far end of one of its socket pairs.
  std::set<int> partners_of(int pid);

 private:
  struct Index {
    std::map<uint64_t, std::set<int>> holders;  // by socket id
    std::set<std::string> listeners;            // their addresses
  };

  const std::vector<Socket>& sockets_of(int pid);
  Index& index();
  bool is_owners(uint64_t socket);

  const ProcessId owner_;
  std::vector<int> members_;
  SocketTable table_;
  std::map<int, std::vector<Socket>> sockets_;
  PipeClients pipe_clients_;
  std::optional<Index> index_;
  std::optional<std::set<uint64_t>> owners_sockets_;
};

}  // namespace contained
