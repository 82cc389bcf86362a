#include "os/posix/os.h"

#include <fcntl.h>
#include <libproc.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "os/darwin/descriptors.h"

namespace contained::os {
namespace {

// The default of 8 KB would wake the reader for every few lines. libuv asks for the same.
constexpr int kSocketBufferBytes = 64 * 1024;
// Major 3, minor 2.
constexpr uint32_t kNullDevice = (3 << 24) | 2;

uint32_t open_flags(int pid, int fd, const Stream& stream) {
  const Stream::Kind kind = stream.kind;
  if (kind == Stream::Kind::kPipe) {
    return describe_descriptor<pipe_fdinfo>(pid, fd, PROC_PIDFDPIPEINFO).value_or(pipe_fdinfo{}).pfi.fi_openflags;
  }
  if (kind == Stream::Kind::kFifo || stream.is_regular) {
    return describe_descriptor<vnode_fdinfo>(pid, fd, PROC_PIDFDVNODEINFO).value_or(vnode_fdinfo{}).pfi.fi_openflags;
  }
  return kind == Stream::Kind::kSocket ? FREAD | FWRITE : 0;
}

}  // namespace

const char* const kDescriptorDirectory = "/dev/fd";

const short kSpawnFlags = POSIX_SPAWN_CLOEXEC_DEFAULT;

// There is no SOCK_CLOEXEC. A fork on another thread can catch these in between, which is one reason why the keeper
// also watches its owner's process.
DescriptorPair create_socket_pair() {
  std::array<int, 2> fds{};
  check("socketpair", socketpair(AF_UNIX, SOCK_STREAM, 0, fds.data()));
  DescriptorPair pair{Descriptor(fds[0]), Descriptor(fds[1])};
  for (const int fd : fds) {
    check("fcntl", fcntl(fd, F_SETFD, FD_CLOEXEC));
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &kSocketBufferBytes, sizeof(kSocketBufferBytes));
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &kSocketBufferBytes, sizeof(kSocketBufferBytes));
  }
  return pair;
}

void close_descriptors_from(int lowest) {
  for (const int fd : open_descriptors()) {
    if (fd >= lowest) close(fd);
  }
}

void reset_signal_actions() {
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
}

void reset_private_signal_actions() {}

// What Activity Monitor calls Memory, which leaves out what is shared.
uint64_t memory_at_most(const Process& process) {
  rusage_info_v0 usage{};
  const int result = proc_pid_rusage(process.id.pid, RUSAGE_INFO_V0, reinterpret_cast<rusage_info_t*>(&usage));
  return result == 0 ? usage.ri_phys_footprint : 0;
}

uint64_t memory_share(const Process& process) { return memory_at_most(process); }

std::string own_executable() {
  std::array<char, PROC_PIDPATHINFO_MAXSIZE> path{};
  if (proc_pidpath(getpid(), path.data(), path.size()) <= 0) check("proc_pidpath", -1);
  return path.data();
}

std::vector<Descriptor> peek_descriptors(int /*socket*/) { return {}; }

// LOCAL_PEERPID names whichever process used the other end last, which need not be the harness.
int socket_peer(int /*fd*/) { return 0; }

// No two processes share a `start` here.
Delivery signal_child_of(int /*parent*/, ProcessId child, int signal) { return signal_process(child, signal); }

Stream read_stream(int pid, int fd) {
  if (const auto pipe = describe_descriptor<pipe_fdinfo>(pid, fd, PROC_PIDFDPIPEINFO)) {
    return {Stream::Kind::kPipe, pipe->pipeinfo.pipe_handle, pipe->pipeinfo.pipe_peerhandle};
  }
  if (const auto socket = describe_descriptor<socket_fdinfo>(pid, fd, PROC_PIDFDSOCKETINFO)) {
    return {Stream::Kind::kSocket, socket->psi.soi_so};
  }
  if (const auto file = describe_descriptor<vnode_fdinfo>(pid, fd, PROC_PIDFDVNODEINFO)) {
    const vinfo_stat& status = file->pvi.vi_stat;
    const uint64_t id = status.vst_ino ^ (uint64_t{status.vst_dev} << 32);
    if (S_ISFIFO(status.vst_mode)) return {Stream::Kind::kFifo, id, id};
    const bool is_null = S_ISCHR(status.vst_mode) && status.vst_rdev == kNullDevice;
    return {Stream::Kind::kFile, id, 0, S_ISREG(status.vst_mode), is_null};
  }
  return {};
}

std::vector<OpenStream> read_streams(int pid) {
  std::vector<OpenStream> streams;
  for (const proc_fdinfo& entry : list_descriptors(pid)) {
    const Stream stream = read_stream(pid, entry.proc_fd);
    const uint32_t flags = open_flags(pid, entry.proc_fd, stream);
    streams.push_back({entry.proc_fd, stream, (flags & FREAD) != 0, (flags & FWRITE) != 0});
  }
  return streams;
}

// Only writes to files are counted, as the pages that they dirty.
Effort read_effort(int pid) {
  rusage_info_v4 usage{};
  const auto process = read_process(pid);
  if (!process || proc_pid_rusage(pid, RUSAGE_INFO_V4, reinterpret_cast<rusage_info_t*>(&usage)) != 0) return {};
  return {static_cast<uint64_t>(process->cpu_ms * 1e6), usage.ri_logical_writes, 0, usage.ri_logical_writes};
}

bool counts_writes_promptly(int /*pid*/, int /*fd*/) { return false; }

uint64_t tag_own_process() { return 0; }

bool has_tag(int /*pid*/, uint64_t /*tag*/) { return false; }

}  // namespace contained::os
