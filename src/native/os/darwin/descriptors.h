// Asking libproc about another process's descriptors. Nothing comes back for one that has gone or is another user's.
#pragma once

#include <libproc.h>

#include <algorithm>
#include <optional>
#include <vector>

namespace contained {

inline std::vector<proc_fdinfo> list_descriptors(int pid) {
  const int room = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, nullptr, 0);
  std::vector<proc_fdinfo> entries(std::max(room, 0) / sizeof(proc_fdinfo));
  if (entries.empty()) return {};
  const int filled = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, entries.data(), room);
  entries.resize(std::max(filled, 0) / sizeof(proc_fdinfo));
  return entries;
}

// Sets errno when it gives nothing.
template <typename Info>
std::optional<Info> describe_descriptor(int pid, int fd, int flavor) {
  Info info{};
  if (proc_pidfdinfo(pid, fd, flavor, &info, sizeof(info)) != static_cast<int>(sizeof(info))) return std::nullopt;
  return info;
}

}  // namespace contained
