// macOS looks up a process's privacy grants, such as Full Disk Access, under its responsible process. Claude Desktop
// makes each command responsible for itself, so users grant access to `node` or `uvx`. A wrapper that stayed
// responsible would void those grants.
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

#include "core/roles.h"
#include "os/posix/os.h"

namespace contained::os {
namespace {

// These functions are private to libSystem, so they are looked up and may be missing.
template <typename Function>
Function* find_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

bool is_wrapper_responsible() {
  auto* const responsible_for = find_function<pid_t(pid_t)>("responsibility_get_pid_responsible_for_pid");
  return responsible_for != nullptr && role_of(read_arguments(responsible_for(getpid()))) == Role::kWrapper;
}

}  // namespace

int execute(const char* path, char* const* argv, char* const* env) {
  // A search of the PATH comes here many times.
  static const bool must_disclaim = is_wrapper_responsible();
  static auto* const disclaim = find_function<int(posix_spawnattr_t*, int)>("responsibility_spawnattrs_setdisclaim");
  posix_spawnattr_t attributes{};
  if (!must_disclaim || disclaim == nullptr || posix_spawnattr_init(&attributes) != 0) {
    execve(path, argv, env);
    return errno;
  }
  // With this flag, posix_spawn replaces the caller as execve does.
  int code = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETEXEC);
  disclaim(&attributes, 1);
  if (code == 0) code = posix_spawn(nullptr, path, nullptr, &attributes, argv, env);
  posix_spawnattr_destroy(&attributes);
  return code;
}

}  // namespace contained::os
