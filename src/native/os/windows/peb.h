// What Windows keeps only in a process's own memory, which we read only for our own user.
// peb.cc also has read_arguments() and read_environment().
#pragma once

#include <optional>

#include "os/windows/handle.h"

namespace contained {

// A copy of the process's STD_INPUT_HANDLE or STD_OUTPUT_HANDLE, which is empty if it has none. Nothing if the process
// cannot be read.
std::optional<Handle> copy_standard_handle(int pid, DWORD which);

}  // namespace contained
