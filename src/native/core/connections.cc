#include "core/connections.h"

#include <algorithm>

#include "core/fields.h"
#include "core/number.h"
#include "core/process_list.h"

namespace contained {
namespace {

constexpr int kFirstX11Port = 6000;

bool is_display_socket(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return path.find("/.X11-unix/X") != std::string_view::npos || starts_with(file, "wayland-") ||
         starts_with(file, "org.xquartz:");
}

// The address that a DISPLAY such as `localhost:10.0` names, as `ssh -X` sets it. Empty without a host.
std::string tcp_display_address(std::string_view display) {
  const size_t colon = display.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) return {};
  display.remove_prefix(colon + 1);
  const auto number = parse_number<uint16_t>(display.substr(0, display.find('.')));
  return number ? tcp_address(kFirstX11Port + *number) : std::string();
}

}  // namespace

Connections::Connections(const std::vector<Process>& members, ProcessId owner) : owner_(owner) {
  members_.reserve(members.size());
  for (const Process& member : members) members_.push_back(member.id.pid);
}

const std::vector<Socket>& Connections::sockets_of(int pid) {
  const auto known = sockets_.find(pid);
  return known != sockets_.end() ? known->second : sockets_[pid] = table_.held_by(pid);
}

Connections::Index& Connections::index() {
  if (index_) return *index_;
  Index index;
  for (const int pid : members_) {
    for (const Socket& socket : sockets_of(pid)) {
      index.holders[socket.id].insert(pid);
      if (socket.listens) index.listeners.insert(socket.address);
    }
  }
  return index_.emplace(std::move(index));
}

bool Connections::is_owners(uint64_t socket) {
  if (!owners_sockets_) {
    owners_sockets_.emplace();
    if (read_living({owner_}).empty()) return false;
    for (const Socket& held : table_.held_by(owner_.pid)) owners_sockets_->insert(held.id);
  }
  return owners_sockets_->count(socket) > 0;
}

bool Connections::listens(int pid) {
  const std::vector<Socket>& sockets = sockets_of(pid);
  return std::any_of(sockets.begin(), sockets.end(), [](const Socket& socket) { return socket.listens; });
}

bool Connections::is_on_outside_display(int pid, std::string_view display) {
  const std::vector<Socket>& sockets = sockets_of(pid);
  return std::any_of(sockets.begin(), sockets.end(), [&](const Socket& socket) {
    if (socket.peer_address.empty()) return false;
    const bool is_display =
        is_display_socket(socket.peer_address) || socket.peer_address == tcp_display_address(display);
    return is_display && index().holders.count(socket.peer) == 0;
  });
}

bool Connections::has_outside_client(int pid, const std::set<int>& doomed) {
  for (const int client : pipe_clients_[pid]) {
    if (client != owner_.pid && doomed.count(client) == 0) return true;
  }
  const std::vector<Socket>& sockets = sockets_of(pid);
  return std::any_of(sockets.begin(), sockets.end(), [&](const Socket& socket) {
    if (socket.peer == 0 || socket.address.empty() || index().listeners.count(socket.address) == 0) return false;
    const auto clients = index().holders.find(socket.peer);
    if (clients == index().holders.end()) return !is_owners(socket.peer);
    return std::any_of(clients->second.begin(), clients->second.end(),
                       [&](int client) { return doomed.count(client) == 0; });
  });
}

std::set<int> Connections::partners_of(int pid) {
  std::set<int> partners;
  for (const Socket& socket : sockets_of(pid)) {
    if (!socket.address.empty() || !socket.peer_address.empty()) continue;
    const auto holders = index().holders.find(socket.peer);
    if (holders != index().holders.end()) partners.insert(holders->second.begin(), holders->second.end());
  }
  partners.erase(pid);
  return partners;
}

}  // namespace contained
