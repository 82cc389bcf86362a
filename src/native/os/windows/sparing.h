// Applies core/sparing.h on Windows, which has no sessions. A console process group stands in for one, and a process
// without a console counts as leading its own.
#pragma once

#include <vector>

#include "core/sparing.h"

namespace contained {

// The session that the root's children start in.
int read_root_session(int pid);

// Keeps a copy of the root's stdin, if the root still runs. Without that, only the root counts as the server.
SparingRules sparing_rules_for(const DaemonPolicy& policy, ProcessId owner, ProcessId root, int root_session);

// Reads the living among them, with their sessions.
std::vector<Process> read_members(const std::vector<ProcessId>& ids);

// These call the Sparing methods of the same names, and return the ids that are not spared. A process that we may not
// open is never spared.
std::vector<ProcessId> judge(Sparing& sparing, std::vector<ProcessId> ids);
std::vector<ProcessId> without_spared(Sparing& sparing, std::vector<ProcessId> ids);

}  // namespace contained
