// The POSIX calls that concern processes and time. They replace the C library's, so no real signal can be sent.
#include <dlfcn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "model/xnu.h"

using contained::Proc;
using contained::xnu;

namespace {

int fail(int code) {
  errno = code;
  return -1;
}

// These would reach everyone, or launchd.
void refuse_wide_target(int id) {
  if (id <= 1) std::abort();
}

// psignal_by_audit_token and proc_find_audit_token. Its wrapper returns the error.
int signal_with_audittoken(const uint32_t* token, int signal) {
  refuse_wide_target(static_cast<int>(token[5]));
  if (!xnu.allows("signal")) return EPERM;
  if (signal <= 0) return EINVAL;
  Proc* target = xnu.find(static_cast<int>(token[5]));
  if (target == nullptr || target->idversion != token[7]) return ESRCH;
  if (!xnu.may_signal(*target)) return EPERM;
  xnu.deliver(*target, signal);
  return 0;
}

}  // namespace

pid_t getpid() noexcept { return xnu.self; }

pid_t getppid() noexcept { return xnu.table.at(xnu.self).ppid; }

// getsid, which asks for no privilege and finds no zombie.
pid_t getsid(pid_t pid) noexcept {
  xnu.allows("getsid");
  const Proc* process = xnu.find(pid == 0 ? xnu.self : pid);
  return process == nullptr ? fail(ESRCH) : process->sid;
}

// kill, for which a zombie is a success.
int kill(pid_t pid, int signal) noexcept {
  refuse_wide_target(pid);
  if (!xnu.allows("signal")) return -1;
  Proc* target = xnu.find_with_zombies(pid);
  if (target == nullptr) return fail(ESRCH);
  if (target->exiting) return 0;
  if (!xnu.may_signal(*target)) return fail(EPERM);
  if (signal != 0) xnu.deliver(*target, signal);
  return 0;
}

// killpg1
int killpg(pid_t group, int signal) noexcept {
  refuse_wide_target(group);
  if (!xnu.allows("signal")) return -1;
  for (auto& [pid, process] : xnu.table) {
    if (process.pgid == group && !process.exiting && xnu.may_signal(process)) xnu.deliver(process, signal);
  }
  return 0;
}

// waitid_nocancel, for P_PID with WNOHANG and WNOWAIT.
int waitid(idtype_t /*type*/, id_t pid, siginfo_t* info, int /*options*/) {
  xnu.allows("waitid");
  const Proc* child = xnu.find_with_zombies(static_cast<int>(pid));
  if (child == nullptr || child->ppid != xnu.self) return fail(ECHILD);
  if (!child->zombie) return 0;
  info->si_pid = child->id.pid;
  info->si_code = child->killed_by != 0 ? CLD_KILLED : CLD_EXITED;
  info->si_status = child->killed_by;
  return 0;
}

// wait4_nocancel, with WNOHANG.
pid_t waitpid(pid_t pid, int* /*status*/, int /*options*/) {
  const Proc* child = xnu.find_with_zombies(pid);
  if (child == nullptr || child->ppid != xnu.self) return fail(ECHILD);
  if (!child->zombie) return 0;
  xnu.table.erase(pid);
  return pid;
}

// libproc has this function from xnu-10002.61, which is macOS 14.2.
void* dlsym(void* /*handle*/, const char* name) noexcept {
  if (xnu.private_functions.count(name) > 0) return xnu.private_functions[name];
  const bool exists = std::string(name) == "proc_signal_with_audittoken" && xnu.switches.macos >= 14.2;
  return exists ? reinterpret_cast<void*>(signal_with_audittoken) : nullptr;
}

int close(int fd) { return xnu.foreign_descriptors.count(fd) > 0 ? 0 : static_cast<int>(syscall(SYS_close, fd)); }

int usleep(useconds_t microseconds) {
  xnu.pass_time(microseconds / 1000);
  return 0;
}

int nanosleep(const timespec* duration, timespec* /*left*/) {
  xnu.pass_time((duration->tv_sec * 1000) + (duration->tv_nsec / 1000000));
  return 0;
}

clock_t clock() noexcept { return 0; }

int clock_gettime(clockid_t /*clock*/, timespec* now) noexcept {
  *now = {xnu.clock_ms / 1000, xnu.clock_ms % 1000 * 1000000};
  return 0;
}
