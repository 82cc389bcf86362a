// inject command...: traces a harness on x64, and fails one system call of its spawn path when it asks.
//
//   access("/@inject/DEPTH/N")  fail the Nth call from now at that depth: 0 the harness, 1 the keeper, 2 the root
//   access("/@inject/")         stop, and fail with the number of the failed call plus 1000, or succeed if none was
//
// A keeper is traced until it first waits, and a root until it has exec'd.
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace {

struct Tracee {
  int depth = 0;
  bool in_call = false;
  std::optional<long> result;  // of the call that is being faked
};

struct Plan {
  int depth = -1;
  int countdown = 0;
  long failed_call = -1;
};

// These cannot fail as they are used, or are how a failure is cleaned up.
const std::set<unsigned long long> kInfallible{
    SYS_close,   SYS_exit,   SYS_exit_group, SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_rt_sigreturn, SYS_getpid,
    SYS_getppid, SYS_getsid, SYS_geteuid,    SYS_getegid,        SYS_futex,        SYS_wait4,        SYS_munmap};

bool may_fail(const user_regs_struct& regs, int depth) {
  const auto call = regs.orig_rax;
  // V8 aborts when it gets no memory. The stack that posix_spawn maps is ours to handle.
  const bool is_heap = call == SYS_brk || call == SYS_mprotect || call == SYS_madvise ||
                       (call == SYS_mmap && (regs.r10 & MAP_STACK) == 0);
  return kInfallible.count(call) == 0 && !(depth == 0 && (is_heap || call == SYS_write));
}

int likely_error(unsigned long long call) {
  if (call == SYS_clone || call == SYS_clone3 || call == SYS_fork || call == SYS_vfork) return EAGAIN;
  if (call == SYS_socketpair || call == SYS_openat || call == SYS_open || call == SYS_signalfd4) return EMFILE;
  return ENOMEM;
}

std::string read_path(int pid, unsigned long long address) {
  char text[33] = {};
  for (size_t offset = 0; offset + 1 < sizeof(text); offset += sizeof(long)) {
    const long word = ptrace(PTRACE_PEEKDATA, pid, address + offset, nullptr);
    std::memcpy(text + offset, &word, sizeof(word));
  }
  return text;
}

// The result to fake for a call that is about to be made.
std::optional<long> decide(int pid, const Tracee& tracee, const user_regs_struct& regs, Plan& plan) {
  if (tracee.depth == 0 && regs.orig_rax == SYS_access) {
    const std::string path = read_path(pid, regs.rdi);
    if (path.rfind("/@inject/", 0) == 0) {
      const long failed_call = plan.failed_call;
      plan = {};
      std::sscanf(path.c_str(), "/@inject/%d/%d", &plan.depth, &plan.countdown);
      return failed_call == -1 ? 0 : -(1000 + failed_call);
    }
  }
  if (tracee.depth != plan.depth || !may_fail(regs, tracee.depth) || --plan.countdown != 0) return std::nullopt;
  plan.failed_call = static_cast<long>(regs.orig_rax);
  return -likely_error(regs.orig_rax);
}

// False once the tracee has left the spawn path.
bool on_call(int pid, Tracee& tracee, Plan& plan) {
  user_regs_struct regs{};
  ptrace(PTRACE_GETREGS, pid, nullptr, &regs);
  tracee.in_call = !tracee.in_call;
  if (tracee.in_call) {
    if (tracee.depth == 1 && (regs.orig_rax == SYS_poll || regs.orig_rax == SYS_ppoll)) return false;
    tracee.result = decide(pid, tracee, regs, plan);
    regs.orig_rax = -1;
  } else if (tracee.result) {
    // brk reports failure by leaving the break where it was.
    regs.rax = plan.failed_call == SYS_brk ? 0 : *tracee.result;
  }
  if (tracee.result) ptrace(PTRACE_SETREGS, pid, nullptr, &regs);
  return true;
}

int parent_of(int pid) {
  int parent = 0;
  if (FILE* stat = std::fopen(("/proc/" + std::to_string(pid) + "/stat").c_str(), "r")) {
    if (std::fscanf(stat, "%*d (%*[^)]) %*c %d", &parent) != 1) parent = 0;
    std::fclose(stat);
  }
  return parent;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const int harness = fork();
  if (harness == 0) {
    ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    execvp(argv[1], argv + 1);
    _exit(2);
  }
  int status = 0;
  waitpid(harness, &status, 0);
  ptrace(PTRACE_SETOPTIONS, harness, nullptr,
         PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL);
  ptrace(PTRACE_SYSCALL, harness, nullptr, 0);

  std::map<int, Tracee> tracees{{harness, {}}};
  Plan plan;
  for (int pid = 0; (pid = waitpid(-1, &status, __WALL)) > 0;) {
    if (!WIFSTOPPED(status)) {
      if (pid == harness) return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
      tracees.erase(pid);
      continue;
    }
    const auto [entry, is_new] = tracees.try_emplace(pid);
    Tracee& tracee = entry->second;
    const int event = status >> 16;
    long signal = 0;
    bool keep = true;
    if (is_new) {
      tracee.depth = parent_of(pid) == harness ? 1 : 2;
    } else if (WSTOPSIG(status) == (SIGTRAP | 0x80)) {
      keep = on_call(pid, tracee, plan);
    } else if (event != 0) {
      keep = event != PTRACE_EVENT_EXEC || tracee.depth < 2;
    } else {
      signal = WSTOPSIG(status);
    }
    ptrace(keep ? PTRACE_SYSCALL : PTRACE_DETACH, pid, nullptr, signal);
    if (!keep) tracees.erase(pid);
  }
  return 2;
}
