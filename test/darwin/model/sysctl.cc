#include <mach/mach_time.h>
#include <sys/sysctl.h>

#include <cerrno>
#include <cstring>

#include "model/xnu.h"

using contained::Proc;
using contained::xnu;

namespace {

constexpr size_t kArgMax = 1024 * 1024;

int fail(int code) {
  errno = code;
  return -1;
}

// sysctl_procargsx
int copy_arguments(int pid, char* buffer, size_t* size) {
  if (!xnu.allows("kern.procargs2")) return -1;
  const Proc* process = xnu.find(pid);
  const size_t room = *size - sizeof(int);
  if (room > kArgMax || process == nullptr || process->execing) return fail(EINVAL);
  if (process->uid != xnu.table.at(xnu.self).uid) return fail(EINVAL);

  std::string strings = process->argv.front() + std::string(3, '\0');
  for (const std::string& argument : process->argv) strings += argument + '\0';
  const bool omits_environment = xnu.switches.sip && process->restricted && pid != xnu.self;
  if (!omits_environment) {
    strings += std::string("HOME=/") + '\0';
    for (const std::string& pair : process->environment) strings += pair + '\0';
    if (process->marked) strings += std::string(contained::kMarker) + '\0';
    strings += std::string(2, '\0') + "ptr_munge=" + '\0';
  }
  // Short of room, it gives the tail.
  strings.erase(0, strings.size() - std::min(strings.size(), room));
  const auto argc = static_cast<int>(process->argv.size());
  std::memcpy(buffer, &argc, sizeof(argc));
  *size = sizeof(argc) + strings.copy(buffer + sizeof(argc), room);
  return 0;
}

}  // namespace

int sysctl(int* name, unsigned length, void* old, size_t* old_size, void* /*replacement*/, size_t /*size*/) {
  if (length == 3 && name[0] == CTL_KERN && name[1] == KERN_PROCARGS2) {
    return copy_arguments(name[2], static_cast<char*>(old), old_size);
  }
  if (length != 4 || name[0] != CTL_KERN || name[1] != KERN_PROC || name[2] != KERN_PROC_PID) return fail(ENOENT);
  if (!xnu.allows("kern.proc.pid")) return -1;
  // sysctl_prochandle: a pid that names nothing is an empty answer, and no error.
  const Proc* process = xnu.find_with_zombies(name[3]);
  *old_size = process == nullptr ? 0 : sizeof(kinfo_proc);
  if (process != nullptr) {
    static_cast<kinfo_proc*>(old)->kp_proc.p_starttime = {contained::kBootSeconds,
                                                          static_cast<long>(process->id.start) * 1000};
  }
  return 0;
}

// sysctl_tbfrequency, and bootsessionuuid_string
int sysctlbyname(const char* name, void* old, size_t* old_size, void* /*replacement*/, size_t /*size*/) {
  // The sources ask for the frequency once in a process, and a seed must play the same whether or not it comes first.
  if (xnu.switches.denied.count(name) > 0) return fail(EPERM);
  if (std::string(name) == "kern.bootsessionuuid") {
    *old_size = std::string("7A0C5E1B-0000-4000-8000-000000000000").copy(static_cast<char*>(old), *old_size) + 1;
    return 0;
  }
  if (std::string(name) != "hw.tbfrequency" || *old_size != sizeof(uint64_t)) return fail(ENOENT);
  *static_cast<uint64_t*>(old) = contained::kTicksPerSecond;
  return 0;
}

// clock_timebase_info. Rosetta, which is not in xnu, answers for it as an Intel Mac would.
int mach_timebase_info(mach_timebase_info_data_t* info) {
  *info = xnu.switches.rosetta ? mach_timebase_info_data_t{1, 1} : mach_timebase_info_data_t{125, 3};
  return 0;
}
