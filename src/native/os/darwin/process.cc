// A process's `start` is its p_uniqueid: a count of forks since boot, which exec keeps and no clock can move.
#include "core/process.h"

#include <dlfcn.h>
#include <libproc.h>
#include <mach/mach_time.h>
#include <sys/proc.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <memory>

#include "core/fields.h"
#include "os/darwin/procargs.h"
#include "os/posix/adopter.h"
#include "os/posix/descriptor.h"

namespace contained {
namespace {

// PROC_PIDUNIQIDENTIFIERINFO, which xnu defines and the SDK leaves out. Any user may ask it of any process.
constexpr int kUniqueIdFlavor = 17;
struct UniqueIds {
  std::array<uint8_t, 16> executable_uuid;
  uint64_t own;
  uint64_t parent;
  uint32_t version;
  uint32_t parent_version;
  std::array<uint64_t, 2> unused;
};
static_assert(sizeof(UniqueIds) == 56);

// PROC_PIDCOALITIONINFO, likewise.
constexpr int kCoalitionFlavor = 20;
struct Coalitions {
  uint64_t resource;
  std::array<uint64_t, 4> unused;
};
static_assert(sizeof(Coalitions) == 40);

template <typename Info>
std::optional<Info> read_info(int pid, int flavor) {
  constexpr uint64_t kZombiesToo = 1;
  Info info{};
  if (proc_pidinfo(pid, flavor, kZombiesToo, &info, sizeof(info)) != static_cast<int>(sizeof(info))) return {};
  return info;
}

std::optional<UniqueIds> read_ids(int pid) {
  return pid > 0 ? read_info<UniqueIds>(pid, kUniqueIdFlavor) : std::nullopt;
}

// The kernel counts CPU time in the hardware's ticks, and Rosetta has mach_timebase_info() describe an Intel clock.
double find_ms_per_tick() {
  uint64_t frequency = 0;
  size_t size = sizeof(frequency);
  if (sysctlbyname("hw.tbfrequency", &frequency, &size, nullptr, 0) == 0 && frequency != 0) {
    return 1e3 / static_cast<double>(frequency);
  }
  // A sandbox can deny that.
  mach_timebase_info_data_t base{};
  mach_timebase_info(&base);
  return 1e-6 * base.numer / base.denom;
}

ProcArgs read_procargs(int pid) {
  // Given less room than it needs, the kernel returns the tail without a word. It refuses more than ARG_MAX, which has
  // been this since macOS 11. A sandbox can deny asking for it.
  constexpr size_t kRoom = size_t{1} << 20;
  const std::unique_ptr<char[]> bytes(new char[kRoom]);
  std::array<int, 3> name{CTL_KERN, KERN_PROCARGS2, pid};
  size_t size = kRoom;
  if (sysctl(name.data(), name.size(), bytes.get(), &size, nullptr, 0) == -1) return {};
  return parse_procargs({bytes.get(), size});
}

std::optional<Process> read_rest(int pid, const UniqueIds& ids) {
  const auto basics = read_info<proc_bsdshortinfo>(pid, PROC_PIDT_SHORTBSDINFO);
  const auto task = read_info<proc_taskinfo>(pid, PROC_PIDTASKINFO);  // refused for another user's process
  const int session = getsid(pid);                                    // fails for a zombie
  // These were separate calls, between which the pid could have changed hands.
  const auto ids_after = read_ids(pid);
  if (!basics || !ids_after || ids_after->own != ids.own) return std::nullopt;

  Process process;
  process.id = {pid, ids.own};
  process.version = ids.version;
  // After an exec under a debugger, the kernel names the debugger. A process's own `start` proves nothing about it.
  process.parent_start = (basics->pbsi_flags & PROC_FLAG_TRACED) != 0 ? ids.own : ids.parent;
  process.parent_version = ids.parent_version;
  process.ppid = static_cast<int>(basics->pbsi_ppid);
  process.pgid = static_cast<int>(basics->pbsi_pgid);
  process.sid = session == -1 ? 0 : session;
  process.zombie = basics->pbsi_status == SZOMB;
  process.exiting = !process.zombie && (basics->pbsi_flags & PROC_FLAG_INEXIT) != 0;
  process.name.assign(basics->pbsi_comm, strnlen(basics->pbsi_comm, sizeof(basics->pbsi_comm)));
  if (task) {
    process.threads = task->pti_threadnum;
    process.running = task->pti_numrunning > 0;
    process.rss_bytes = task->pti_resident_size;
    static const double ms_per_tick = find_ms_per_tick();
    process.cpu_ms = static_cast<double>(task->pti_total_user + task->pti_total_system) * ms_per_tick;
  }
  return process;
}

// Newest first.
std::vector<int> list_pids() {
  // libproc reports failure as 0. A list that fills its buffer may have been cut short.
  std::vector<int> pids(1024);
  for (;; pids.resize(pids.size() * 2)) {
    const int bytes = proc_listpids(PROC_ALL_PIDS, 0, pids.data(), static_cast<int>(pids.size() * sizeof(int)));
    if (bytes <= 0) check("proc_listpids", -1);
    const size_t count = bytes / sizeof(int);
    if (count < pids.size()) {
      pids.resize(count);
      return pids;
    }
  }
}

// 0 or an errno.
int send_signal(int pid, uint32_t version, int signal) {
  // From macOS 14.2. Of the token it reads only the pid and the version, and it refuses signal 0.
  using AuditToken = std::array<uint32_t, 8>;
  static auto* const send_bound =
      reinterpret_cast<int (*)(AuditToken*, int)>(dlsym(RTLD_DEFAULT, "proc_signal_with_audittoken"));
  AuditToken token{0, 0, 0, 0, 0, static_cast<uint32_t>(pid), 0, version};
  if (send_bound != nullptr && signal != 0) return send_bound(&token, signal);
  return kill(pid, signal) == 0 ? 0 : errno;
}

}  // namespace

std::optional<Process> read_process(int pid) {
  const auto ids = read_ids(pid);
  return ids ? read_rest(pid, *ids) : std::nullopt;
}

std::vector<Process> list_processes(const CanSkip& can_skip) {
  std::vector<Process> processes;
  for (const int pid : list_pids()) {
    const auto ids = read_ids(pid);
    if (!ids || (can_skip && can_skip({pid, ids->own}, ids->version))) continue;
    if (auto process = read_rest(pid, *ids)) processes.push_back(std::move(*process));
  }
  return processes;
}

double wall_clock_start_ms(const Process& process) {
  kinfo_proc info{};
  size_t size = sizeof(info);
  std::array<int, 4> name{CTL_KERN, KERN_PROC, KERN_PROC_PID, process.id.pid};
  sysctl(name.data(), name.size(), &info, &size, nullptr, 0);
  const timeval& start = info.kp_proc.p_starttime;
  return (static_cast<double>(start.tv_sec) * 1e3) + (start.tv_usec / 1e3);
}

std::vector<std::string> read_arguments(int pid) { return read_procargs(pid).arguments; }

std::vector<std::string> read_environment(int pid) { return read_procargs(pid).environment; }

uint64_t read_resource_group(int pid) {
  return read_info<Coalitions>(pid, kCoalitionFlavor).value_or(Coalitions{}).resource;
}

Delivery signal_process(ProcessId id, int signal) {
  // A signal that is bound to a version also misses a process that has just exec'd.
  for (std::optional<uint32_t> tried;;) {
    const auto ids = read_ids(id.pid);
    if (!ids || ids->own != id.start || ids->version == tried) return Delivery::kGone;
    tried = ids->version;
    const int code = send_signal(id.pid, ids->version, signal);
    if (code != ESRCH) return code == 0 ? Delivery::kSent : Delivery::kDenied;
  }
}

ProcessId own_process() {
  const auto ids = read_ids(getpid());
  if (!ids) throw SystemError("proc_pidinfo", EPERM);
  return {getpid(), ids->own};
}

uint64_t own_pid_namespace() { return 0; }

uint64_t own_machine() {
  std::array<char, 64> boot{};
  size_t size = boot.size() - 1;
  return sysctlbyname("kern.bootsessionuuid", boot.data(), &size, nullptr, 0) == 0 ? digest(boot.data()) : 0;
}

// There are no subreapers. But launchd is also the parent of every app, and only coalitions tell those from orphans.
std::optional<ProcessId> find_adopter() {
  if (read_resource_group(getpid()) == 0) return std::nullopt;
  return ProcessId{1, 0};
}

}  // namespace contained
