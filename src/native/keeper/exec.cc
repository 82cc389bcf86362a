#include "keeper/exec.h"

#include <grp.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/fields.h"
#include "os/posix/descriptor.h"
#include "os/posix/os.h"

namespace contained {
namespace {

std::string_view search_path(const std::vector<std::string>& env) {
  constexpr std::string_view kPrefix = "PATH=";
  for (const std::string& pair : env) {
    if (starts_with(pair, kPrefix)) return std::string_view(pair).substr(kPrefix.size());
  }
  return "/usr/bin:/bin";
}

std::vector<std::string> find_candidates(const Request& request) {
  if (request.file.empty()) return {};
  if (request.file.find('/') != std::string::npos) return {request.file};
  std::vector<std::string> candidates = split_fields(std::string(search_path(request.env)) + ':', ':');
  for (std::string& path : candidates) path += path.empty() ? request.file : '/' + request.file;
  return candidates;
}

// A file that is no executable format runs as a shell script, as POSIX asks of execvp.
int try_path(std::string& path, std::vector<char*> argv, char* const* env) {
  if (const int code = os::execute(path.c_str(), argv.data(), env); code != ENOEXEC) return code;
  argv.front() = path.data();
  argv.insert(argv.begin(), const_cast<char*>("/bin/sh"));
  os::execute("/bin/sh", argv.data(), env);
  return ENOEXEC;
}

void change_user(const Request& request) {
  if (request.uid == -1 && request.gid == -1) return;
  // Drops root's extra groups. Others may not, and as in libuv that is no error.
  if (setgroups(0, nullptr) == -1 && errno != EPERM) check("setgroups", -1);
  if (request.gid != -1) check("setgid", setgid(request.gid));
  if (request.uid != -1) check("setuid", setuid(request.uid));
}

}  // namespace

void enter_folder_and_user(const Request& request) {
  if (!request.cwd.empty()) check("chdir", chdir(request.cwd.c_str()));
  change_user(request);
}

void unblock_signals() {
  sigset_t none;
  sigemptyset(&none);
  check("sigprocmask", sigprocmask(SIG_SETMASK, &none, nullptr));
}

int exec_command(const Request& request) {
  std::vector<char*> env = to_pointers(request.env);
  if (!request.marker.empty()) env.insert(env.end() - 1, const_cast<char*>(request.marker.c_str()));
  bool denied = false;
  int code = ENOENT;
  for (std::string& path : find_candidates(request)) {
    code = try_path(path, to_pointers(request.argv), env.data());
    const bool try_next =
        code == EACCES || code == ENOENT || code == ENOTDIR || code == ESTALE || code == ENODEV || code == ETIMEDOUT;
    if (!try_next) return code;
    denied = denied || code == EACCES;
  }
  return denied ? EACCES : code;
}

bool command_exists(const Request& request) {
  const std::vector<std::string> paths = find_candidates(request);
  return std::any_of(paths.begin(), paths.end(),
                     [](const std::string& path) { return access(path.c_str(), F_OK) == 0; });
}

}  // namespace contained
