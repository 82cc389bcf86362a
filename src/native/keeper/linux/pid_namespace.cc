#include "keeper/linux/pid_namespace.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "os/posix/nesting.h"
#include "os/posix/os.h"
#include "protocol/lifeline.h"

namespace contained {
namespace {

void write_own_setting(const std::string& name, const std::string& value) {
  const std::string call = "write " + name;
  const Descriptor file(check(call.c_str(), open(("/proc/self/" + name).c_str(), O_WRONLY | O_CLOEXEC)));
  check(call.c_str(), write(file.get(), value.data(), value.size()));
}

void unshare_pids() {
  if (unshare(CLONE_NEWPID) == 0) return;
  // Without CAP_SYS_ADMIN it takes a user namespace, in which we keep our own ids.
  const std::string uid = std::to_string(geteuid());
  const std::string gid = std::to_string(getegid());
  check("unshare", unshare(CLONE_NEWUSER | CLONE_NEWPID));
  write_own_setting("setgroups", "deny");
  write_own_setting("uid_map", uid + ' ' + uid + " 1");
  write_own_setting("gid_map", gid + ' ' + gid + " 1");
}

[[noreturn]] void become_init(int leash) {
  run_reporting_failure(leash, [leash] {
    check("prctl", prctl(PR_SET_PDEATHSIG, SIGKILL));
    check("setsid", setsid());
    for (int fd = 0; fd < leash; ++fd) close(fd);
    os::close_descriptors_from(leash + 1);
    signal(SIGCHLD, SIG_IGN);
    // The root is forked only after this word, so a keeper that died before the prctl leaves nothing but us.
    send_all(leash, encode({"ready"}));
    while (read_exactly(leash, 1)) show_closing();
  });
  // With SIGCHLD ignored the kernel reaps for us, and wait() returns only when no child is left.
  retry_interrupted([] { return wait(nullptr); });
  _exit(0);
}

}  // namespace

PidNamespace::PidNamespace() {
  unshare_pids();
  DescriptorPair leash = create_socket_pair();
  init_pid_ = check("fork", fork());
  if (init_pid_ == 0) become_init(leash.theirs.get());
  leash.theirs.reset();
  leash_ = std::move(leash.ours);
  try {
    const auto word = read_message(leash_.get());
    if (!word) throw SystemError("init", EPIPE);
    if (word->front() == "failed") throw_failure(*word);
  } catch (...) {
    kill_all();
    waitpid(init_pid_, nullptr, 0);
    throw;
  }
}

PidNamespace::~PidNamespace() {
  if (init_pid_ == 0) return;
  kill_all();
  // The init cannot finish until we have reaped the root too.
  while (wait(nullptr) > 0) {
  }
}

void PidNamespace::mount_own_proc() {
  check("unshare mounts", unshare(CLONE_NEWNS));
  // The host's later mounts still show inside, and ours never shows outside.
  check("mount /", mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr));
  check("mount /proc", mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr));
}

void PidNamespace::tell_closing() const {
  if (leash_) send(leash_.get(), "!", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void PidNamespace::kill_all() const {
  if (init_pid_ != 0) kill(init_pid_, SIGKILL);
}

}  // namespace contained
