#include <fcntl.h>

#include <cstdlib>
#include <ctime>

#include "os/linux/procfs.h"
#include "os/posix/os.h"

namespace contained::os {
namespace {

std::string read_entry(int pid, const std::string& name) {
  return read_proc_file(AT_FDCWD, "/proc/" + std::to_string(pid) + '/' + name).value_or("");
}

// /proc counts in ticks of 10 ms, which would hide a process that wakes only briefly.
uint64_t read_cpu_ns(int pid) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) == -1) return 0;
  return (static_cast<uint64_t>(used.tv_sec) * 1'000'000'000) + static_cast<uint64_t>(used.tv_nsec);
}

}  // namespace

Effort read_effort(int pid) {
  const std::string io = read_entry(pid, "io");
  return {read_cpu_ns(pid), number_after(io, "wchar:").value_or(0), number_after(io, "syscw:").value_or(0),
          number_after(io, "write_bytes:").value_or(0)};
}

// A blocking write is counted only when it returns, however long the reader takes.
bool counts_writes_promptly(int pid, int fd) {
  constexpr std::string_view kField = "flags:";
  constexpr int kOctal = 8;
  const std::string info = read_entry(pid, "fdinfo/" + std::to_string(fd));
  const size_t field = info.find(kField);
  return field == std::string::npos || (std::strtoul(&info[field + kField.size()], nullptr, kOctal) & O_NONBLOCK) != 0;
}

}  // namespace contained::os
