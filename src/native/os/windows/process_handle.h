// The process table in terms of handles, which unlike pids can never come to mean another process.
#pragma once

#include <string>

#include "core/process.h"
#include "os/windows/handle.h"

namespace contained {

// The unit of Windows' times.
inline constexpr double kTicksPerMs = 10'000;

// The `start` of its ProcessId; 0 if it cannot be read.
uint64_t start_time(HANDLE process);

ProcessId id_of(HANDLE process);

// Empty if it cannot be read.
std::wstring image_path(HANDLE process);

// As it was at the first call, since an upgrade renames an executable that is running.
const std::string& own_executable();

// Windows starts one for each console, as a child of its first user, and ends it after its last.
bool is_console_host(HANDLE process);

// Opens that very process, with `access` on top of the rights to wait for it and query it. Empty if that is refused, or
// if it has gone, for which GetLastError() is ERROR_INVALID_PARAMETER.
Handle open_process(ProcessId id, DWORD access = 0);

// True from the start of its exit. Its handle is signalled only later, once its files and jobs have been closed.
bool is_exiting(HANDLE process);

Delivery terminate_process(ProcessId id);

// Each keeper holds an event that is named after it. Setting that event stands in for SIGTERM.
Handle create_term_event(ProcessId keeper);

// Empty unless the process is a keeper.
Handle open_term_event(ProcessId id);

// The parent, if it still runs. Windows keeps a parent's pid after its exit, when a later process may take it.
std::optional<Process> read_parent(const Process& child);

}  // namespace contained
