// A process's anonymous memory, in RAM or in swap. Mapped files are left out: the kernel can drop those.
#include <fcntl.h>
#include <unistd.h>

#include "os/linux/procfs.h"
#include "os/linux/syscalls.h"
#include "os/posix/os.h"

namespace contained::os {
namespace {

std::optional<uint64_t> read_thread_bytes(int pid, const char* file, std::string_view resident,
                                          std::string_view swapped) {
  const std::string text = read_proc_file(AT_FDCWD, "/proc/" + std::to_string(pid) + '/' + file).value_or("");
  const auto kilobytes = number_after(text, resident);
  if (!kilobytes) return std::nullopt;
  return (*kilobytes + number_after(text, swapped).value_or(0)) * 1024;
}

// Once the main thread has exited, only the other threads show the process's memory.
std::optional<uint64_t> read_bytes(const Process& process, const char* file, std::string_view resident,
                                   std::string_view swapped) {
  const int pid = process.id.pid;
  if (const auto bytes = read_thread_bytes(pid, file, resident, swapped); bytes || process.threads <= 1) return bytes;
  const std::vector<int> threads = list_proc_directory(AT_FDCWD, "/proc/" + std::to_string(pid) + "/task");
  return threads.empty() ? std::nullopt : read_thread_bytes(threads.back(), file, resident, swapped);
}

}  // namespace

uint64_t memory_at_most(const Process& process) {
  return read_bytes(process, "status", "RssAnon:", "VmSwap:").value_or(0);
}

uint64_t memory_share(const Process& process) {
  // Between vfork and exec, a child shows all of its parent's memory as its own.
  constexpr int kSameMemory = 1;
  if (syscall(kKcmp, process.id.pid, process.ppid, kSameMemory, 0, 0) == 0) return 0;
  // It takes Linux 5.3, and the right to trace the process.
  const auto share = read_bytes(process, "smaps_rollup", "Pss_Anon:", "SwapPss:");
  return share ? *share : memory_at_most(process);
}

}  // namespace contained::os
