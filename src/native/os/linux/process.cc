#include "core/process.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

#include "core/fields.h"
#include "os/linux/procfs.h"

namespace contained {
namespace {

std::string entry(int pid, const char* name) { return "/proc/" + std::to_string(pid) + '/' + name; }

std::vector<std::string> read_fields(int pid, const char* name) {
  return split_fields(read_proc_file(AT_FDCWD, entry(pid, name)).value_or(""));
}

double clock_ms(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return (static_cast<double>(now.tv_sec) * 1e3) + (static_cast<double>(now.tv_nsec) / 1e6);
}

}  // namespace

std::optional<Process> read_process(int pid) { return read_stat(AT_FDCWD, entry(pid, "stat")); }

std::vector<Process> list_processes(const CanSkip& /*can_skip*/) {
  std::vector<Process> processes;
  for (const int pid : numbered_entries(AT_FDCWD, "/proc")) {
    if (auto process = read_process(pid)) processes.push_back(std::move(*process));
  }
  return processes;
}

double wall_clock_start_ms(const Process& process) {
  const double since_boot = static_cast<double>(process.id.start) * 1e3 / static_cast<double>(sysconf(_SC_CLK_TCK));
  return clock_ms(CLOCK_REALTIME) - clock_ms(CLOCK_BOOTTIME) + since_boot;
}

std::vector<std::string> read_arguments(int pid) {
  std::vector<std::string> arguments = read_fields(pid, "cmdline");
  // A process that sets its title, as npm does, pads it with NULs.
  while (!arguments.empty() && arguments.back().empty()) arguments.pop_back();
  return arguments;
}

std::vector<std::string> read_environment(int pid) { return read_fields(pid, "environ"); }

uint64_t read_resource_group(int pid) {
  const auto cgroups = read_proc_file(AT_FDCWD, entry(pid, "cgroup"));
  return cgroups ? digest(*cgroups) : 0;
}

Delivery signal_process(ProcessId id, int signal) { return signal_checked(id, 0, signal); }

ProcessId own_process() {
  // A /proc that belongs to another PID namespace would have us signal the wrong processes.
  // The main thread's file is read because qemu-user fakes /proc/self/stat, with a start that others do not see.
  const auto self = read_stat(AT_FDCWD, "/proc/self/task/" + std::to_string(getpid()) + "/stat");
  if (!self || self->id.pid != getpid()) throw SystemError("/proc", ESRCH, Phase::kProcfs);
  return self->id;
}

uint64_t own_pid_namespace() {
  struct stat status{};
  return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

uint64_t own_machine() {
  const auto boot = read_proc_file(AT_FDCWD, "/proc/sys/kernel/random/boot_id");
  return boot ? digest(*boot) : 0;
}

}  // namespace contained
