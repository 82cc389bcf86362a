// Reading /proc. What has gone or is hidden gives nothing; running out of descriptors or memory throws, so that it is
// never taken for a process's death.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/process.h"
#include "os/posix/descriptor.h"

namespace contained {

// Stays bound to that process: once it is reaped, nothing opens under it, whoever gets its pid.
Descriptor open_process_directory(int pid);

// `path` may be relative to `base`.
std::optional<std::string> read_proc_file(int base, const std::string& path);
std::optional<Process> read_stat(int base, const std::string& path);
std::vector<int> list_proc_directory(int base, const std::string& path);  // its numbered entries

// The number on the line that starts with `name`, in a file such as `status`.
std::optional<uint64_t> number_after(std::string_view text, std::string_view name);

// Empty, with errno set, on failure.
std::string read_link(const std::string& path);

// Signals the process that `directory` was opened for.
Delivery signal_through(const Descriptor& directory, int pid, int signal);

// The same, once it has checked the process's identity, and its parent unless that is 0.
Delivery signal_checked(ProcessId id, int parent, int signal);

// Invalid, with errno set, if the process has gone or the kernel has no pidfd.
Descriptor open_pidfd(int pid);

}  // namespace contained
