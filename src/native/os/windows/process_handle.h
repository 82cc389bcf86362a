// The process table in terms of handles, which unlike pids can never come to mean another process.
#pragma once

#include <string>

#include "core/process.h"
#include "os/windows/handle.h"

namespace contained {

// The `start` of its ProcessId; 0 if it cannot be read.
uint64_t start_time(HANDLE process);

// Empty if it cannot be read.
std::wstring image_path(HANDLE process);

// Windows starts one for each console, as a child of its first user, and ends it after its last.
bool is_console_host(HANDLE process);

// Opens that very process, with `access` on top of the rights to wait for it and query it. Empty if that is refused, or
// if it has gone, for which GetLastError() is ERROR_INVALID_PARAMETER.
Handle open_process(ProcessId id, DWORD access = 0);

// The parent, if it still runs. Windows keeps a parent's pid after its exit, when a later process may take it.
std::optional<Process> read_parent(const Process& child);

}  // namespace contained
