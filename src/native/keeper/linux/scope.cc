#include "keeper/linux/scope.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/containment.h"
#include "core/fields.h"
#include "keeper/subprocess.h"
#include "os/linux/procfs.h"
#include "os/posix/os.h"

namespace contained {
namespace {

// The harness is blocked meanwhile.
constexpr int kDeadlineMs = 5000;
constexpr const char* kCgroupRoot = "/sys/fs/cgroup";

std::string bus_path() {
  return geteuid() == 0 ? "/run/dbus/system_bus_socket" : "/run/user/" + std::to_string(geteuid()) + "/bus";
}

// We name ourselves by pid, which to a systemd in another PID namespace would mean another process.
void check_bus(const std::string& path) {
  const std::string call = "connecting to systemd at " + path;
  const Descriptor bus(check("socket", socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)));
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  check(call.c_str(), connect(bus.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)));
  if (os::socket_peer(bus.get()) == 0) throw SystemError("reaching systemd from inside a PID namespace", ENOTSUP);
}

// The limit on tasks is lifted, since systemd gives each scope one of its own.
void ask_for_scope(const std::string& bus, const std::string& unit) {
  Request busctl;
  busctl.file = "busctl";
  busctl.env = {"PATH=/usr/bin:/bin:/run/current-system/sw/bin"};
  busctl.argv = split_fields("busctl --address=unix:path=" + bus +
                                 " call org.freedesktop.systemd1 /org/freedesktop/systemd1"
                                 " org.freedesktop.systemd1.Manager StartTransientUnit ssa(sv)a(sa(sv)) " +
                                 unit + " fail 4 PIDs au 1 " + std::to_string(getpid()) +
                                 " Delegate b true CollectMode s inactive-or-failed TasksMax t 18446744073709551615 0",
                             ' ');
  const SubprocessResult result = run_subprocess(busctl, kDeadlineMs);
  if (result.exit_code == 0) return;
  throw SystemError("asking systemd for a scope (busctl: " + printable(result.last_words()) + ')', EIO);
}

// In cgroup v2.
std::string own_cgroup() {
  constexpr std::string_view kPrefix = "0::";
  for (const std::string& line : split_fields(read_proc_file(AT_FDCWD, "/proc/self/cgroup").value_or(""), '\n')) {
    if (starts_with(line, kPrefix)) return line.substr(kPrefix.size());
  }
  return {};
}

}  // namespace

std::string enter_new_scope() {
  const int64_t deadline = now_ms() + kDeadlineMs;
  const std::string bus = bus_path();
  check_bus(bus);
  check("finding cgroup v2", access((std::string(kCgroupRoot) + "/cgroup.controllers").c_str(), F_OK));
  const ProcessId self = own_process();
  const std::string unit = "spawn-contained-" + std::to_string(self.pid) + '-' + std::to_string(self.start) + ".scope";
  ask_for_scope(bus, unit);
  // The answer comes when the job has been queued.
  for (; now_ms() < deadline; usleep(1000)) {
    const std::string cgroup = own_cgroup();
    if (cgroup.substr(cgroup.rfind('/') + 1) == unit) return kCgroupRoot + cgroup;
  }
  throw SystemError("waiting for systemd's scope", ETIMEDOUT);
}

}  // namespace contained
