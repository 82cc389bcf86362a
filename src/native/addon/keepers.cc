#include "addon/keepers.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <thread>

namespace contained::addon {

bool Keepers::Socket::is_open() const {
  struct stat status{};
  return fstat(fd, &status) == 0 && status.st_dev == device && status.st_ino == inode;
}

// Node has closed its handles by now. Another runtime may not have, so a confirmed socket is only shut down.
void Keepers::Entry::hang_up() const {
  for (const Socket& socket : sockets) {
    if (!socket.is_open()) continue;
    shutdown(socket.fd, SHUT_RDWR);
    if (!confirmed) close(socket.fd);
  }
}

Keepers::~Keepers() {
  std::vector<int> pids;
  for (const auto& [pid, entry] : entries_) {
    pids.push_back(pid);
    entry.hang_up();
  }
  if (pids.empty()) return;
  try {
    std::thread([pids] {
      for (const int pid : pids) reap_keeper(pid);
    }).detach();
  } catch (const std::system_error&) {
    for (const int pid : pids) reap_keeper(pid);
  }
}

void Keepers::add(int pid, const std::vector<int>& sockets, LostKeeper if_lost) {
  Entry& entry = entries_[pid];
  entry.if_lost = std::move(if_lost);
  for (const int fd : sockets) {
    struct stat status{};
    fstat(fd, &status);
    entry.sockets.push_back({fd, status.st_dev, status.st_ino});
  }
}

void Keepers::confirm(int pid) {
  const auto entry = entries_.find(pid);
  if (entry != entries_.end()) entry->second.confirmed = true;
}

void Keepers::tell(int pid, const Message& message) const {
  const auto entry = entries_.find(pid);
  if (entry != entries_.end()) tell_keeper(entry->second.sockets.front().fd, message);
}

void Keepers::abandon(int pid) {
  const auto entry = entries_.find(pid);
  if (entry != entries_.end()) entry->second.hang_up();
  reap(pid);
}

void Keepers::reap(int pid) {
  if (entries_.erase(pid) > 0) reap_keeper(pid);
}

void Keepers::kill(int pid) const {
  if (entries_.count(pid) > 0) ::kill(pid, SIGKILL);
}

}  // namespace contained::addon
