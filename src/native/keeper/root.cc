#include "keeper/root.h"

#include <grp.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/fields.h"
#include "keeper/lifeline.h"
#include "posix/os.h"

namespace contained {
namespace {

// Returns errno. A file that is no executable format runs as a shell script, as POSIX asks of execvp.
int try_exec(const std::string& path, std::vector<std::string> argv, char* const* env) {
  execve(path.c_str(), to_pointers(argv).data(), env);
  if (errno != ENOEXEC) return errno;
  argv.front() = path;
  argv.insert(argv.begin(), "/bin/sh");
  execve("/bin/sh", to_pointers(argv).data(), env);
  return ENOEXEC;
}

std::string_view search_path(const std::vector<std::string>& env) {
  constexpr std::string_view kPrefix = "PATH=";
  for (const std::string& pair : env) {
    if (starts_with(pair, kPrefix)) return std::string_view(pair).substr(kPrefix.size());
  }
  return "/usr/bin:/bin";
}

// Not execvp, which reads our PATH rather than the root's, and whose rules differ between C libraries.
int exec_from_path(const Request& request) {
  std::vector<char*> env = to_pointers(request.env);
  env.insert(env.end() - 1, const_cast<char*>(request.marker.c_str()));
  if (request.file.empty()) return ENOENT;
  if (request.file.find('/') != std::string::npos) return try_exec(request.file, request.argv, env.data());

  const std::string_view path = search_path(request.env);
  bool denied = false;
  int code = ENOENT;
  for (size_t begin = 0; begin <= path.size();) {
    const size_t end = std::min(path.find(':', begin), path.size());
    const std::string folder(path.substr(begin, end - begin));
    code = try_exec(folder.empty() ? request.file : folder + '/' + request.file, request.argv, env.data());
    const bool try_next =
        code == EACCES || code == ENOENT || code == ENOTDIR || code == ESTALE || code == ENODEV || code == ETIMEDOUT;
    if (!try_next) return code;
    denied = denied || code == EACCES;
    begin = end + 1;
  }
  return denied ? EACCES : code;
}

bool changes_user(const Request& request) { return request.uid != -1 || request.gid != -1; }

void change_user(const Request& request) {
  if (!changes_user(request)) return;
  // Drops root's extra groups. Others may not, and as in libuv that is no error.
  if (setgroups(0, nullptr) == -1 && errno != EPERM) check("setgroups", -1);
  if (request.gid != -1) check("setgid", setgid(request.gid));
  if (request.uid != -1) check("setuid", setuid(request.uid));
}

void become_root(const Request& request, const Containment& containment, Hold& hold) {
  if (!containment.share_terminal) check("setsid", setsid());
  hold.enter_root();
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) set_blocking(fd, true);
  if (!request.cwd.empty()) check("chdir", chdir(request.cwd.c_str()));
  change_user(request);
  hold.bind_root();
  sigset_t none;
  sigemptyset(&none);
  check("sigprocmask", sigprocmask(SIG_SETMASK, &none, nullptr));
  if (request.task == Request::Task::kProbe) _exit(0);
  throw SystemError("execve", exec_from_path(request));
}

}  // namespace

void spawn_root(const Request& request, const Containment& containment, Hold& hold, ProcessId& root) {
  // A root that shares the terminal has to be forked while we are still in the owner's session.
  if (!containment.share_terminal) check("setsid", setsid());
  SocketPair report = create_socket_pair();
  const std::function<void()> child = [&] {
    run_reporting_failure(report.theirs.get(), [&] { become_root(request, containment, hold); });
    _exit(kExitNotFound);
  };
  // A child that becomes another user must not share our memory meanwhile.
  root.pid = os::start_child(child, !changes_user(request));
  if (containment.share_terminal) check("setsid", setsid());
  report.theirs.reset();
  if (const auto process = read_process(root.pid)) root = process->id;
  // A successful exec closes the socket without a word.
  if (const auto failure = read_message(report.ours.get())) throw_failure(*failure);
}

}  // namespace contained
