// Evidence for sparing that only Windows has. Elsewhere, a process's sockets show its windows and its clients.
#pragma once

#include <map>
#include <set>

namespace contained {

// By the pid of a server, the pids of the live processes that are connected to its named pipes.
using PipeClients = std::map<int, std::set<int>>;

#ifdef _WIN32
// The pids of the processes that have a visible top-level window, other than a console.
std::set<int> find_window_owners();
PipeClients find_pipe_clients(const std::set<int>& servers);
#else
inline std::set<int> find_window_owners() { return {}; }
inline PipeClients find_pipe_clients(const std::set<int>& /*servers*/) { return {}; }
#endif

}  // namespace contained
