#include "keeper/subprocess.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "core/attempt.h"
#include "core/clock.h"
#include "core/containment.h"
#include "keeper/exec.h"
#include "os/posix/os.h"

namespace contained {
namespace {

// A daemon that it starts may keep its output open, so its exit is polled for.
constexpr int kPollMs = 2;

[[noreturn]] void exec_subprocess(const Request& request, int output) {
  attempt([&] {
    check("setsid", setsid());
    check("dup2", dup2(output, STDOUT_FILENO));
    check("dup2", dup2(output, STDERR_FILENO));
    check("dup2", dup2(check("open", open("/dev/null", O_RDONLY | O_CLOEXEC)), STDIN_FILENO));
    os::close_descriptors_from(STDERR_FILENO + 1);
    unblock_signals();
    std::fputs(std::strerror(exec_command(request)), stderr);
  });
  _exit(kExitNotFound);
}

// False if nothing was there.
bool read_output(const Descriptor& output, SubprocessResult& result) {
  std::array<char, 4096> chunk{};
  const ssize_t count = read(output.get(), chunk.data(), chunk.size());
  if (count > 0) result.add_output({chunk.data(), static_cast<size_t>(count)});
  return count > 0;
}

}  // namespace

SubprocessResult run_subprocess(const Request& request, int timeout_ms) {
  const int64_t deadline = now_ms() + timeout_ms;
  DescriptorPair output = create_socket_pair();
  set_blocking(output.ours.get(), false);
  const int pid = check("fork", fork());
  if (pid == 0) exec_subprocess(request, output.theirs.get());
  output.theirs.reset();

  SubprocessResult result;
  for (int status = 0; now_ms() < deadline;) {
    if (!result.exit_code && waitpid(pid, &status, WNOHANG) == pid) {
      result.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    if (read_output(output.ours, result)) continue;
    if (result.exit_code) break;
    usleep(kPollMs * 1000);
  }
  if (!result.exit_code) {
    // It is unreaped, so both ids are still its own.
    kill(pid, SIGKILL);
    killpg(pid, SIGKILL);
    retry_interrupted([pid] { return waitpid(pid, nullptr, 0); });
  }
  return result;
}

}  // namespace contained
