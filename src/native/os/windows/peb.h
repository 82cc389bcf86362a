// What Windows keeps only in a process's own memory, which we read only for our own user.
// peb.cc also has read_arguments() and read_environment().
#pragma once

#include <optional>

#include "os/windows/handle.h"

namespace contained {

// A copy of the process's STD_INPUT_HANDLE or STD_OUTPUT_HANDLE, which is empty if it has none. Nothing if the process
// cannot be read.
std::optional<Handle> copy_standard_handle(int pid, DWORD which);

// Opens a process in order to copy its handles. Empty unless it is our own user's.
Handle open_for_handles(int pid);

struct ConsoleState {
  int group = 0;  // the process group that Ctrl+Break goes by
  bool is_attached = true;
};

// The defaults if the process cannot be read.
ConsoleState read_console_state(int pid);

}  // namespace contained
