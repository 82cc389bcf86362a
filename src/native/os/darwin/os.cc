#include "os/posix/os.h"

#include <fcntl.h>
#include <libproc.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace contained::os {
namespace {

// The default of 8 KB would wake the reader for every few lines. libuv asks for the same.
constexpr int kSocketBufferBytes = 64 * 1024;

template <typename Info>
std::optional<Info> read_info(int pid, int fd, int flavor) {
  Info info{};
  if (proc_pidfdinfo(pid, fd, flavor, &info, sizeof(info)) != static_cast<int>(sizeof(info))) return std::nullopt;
  return info;
}

uint32_t open_flags(int pid, int fd, Stream::Kind kind) {
  if (kind == Stream::Kind::kPipe) {
    return read_info<pipe_fdinfo>(pid, fd, PROC_PIDFDPIPEINFO).value_or(pipe_fdinfo{}).pfi.fi_openflags;
  }
  if (kind == Stream::Kind::kFifo) {
    return read_info<vnode_fdinfo>(pid, fd, PROC_PIDFDVNODEINFO).value_or(vnode_fdinfo{}).pfi.fi_openflags;
  }
  return kind == Stream::Kind::kSocket ? FREAD | FWRITE : 0;
}

}  // namespace

const char* const kDescriptorDirectory = "/dev/fd";

const short kSpawnFlags = POSIX_SPAWN_CLOEXEC_DEFAULT;

// There is no SOCK_CLOEXEC. A fork on another thread can catch these in between, which is one reason why the keeper
// also watches its owner's process.
SocketPair create_socket_pair() {
  std::array<int, 2> fds{};
  check("socketpair", socketpair(AF_UNIX, SOCK_STREAM, 0, fds.data()));
  SocketPair pair{Descriptor(fds[0]), Descriptor(fds[1])};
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

// LOCAL_PEERPID names whichever process used the other end last, which need not be the harness.
int socket_peer(int /*fd*/) { return 0; }

// No two processes share a `start` here.
Delivery signal_child_of(int /*parent*/, ProcessId child, int signal) { return signal_process(child, signal); }

Stream read_stream(int pid, int fd) {
  if (const auto pipe = read_info<pipe_fdinfo>(pid, fd, PROC_PIDFDPIPEINFO)) {
    return {Stream::Kind::kPipe, pipe->pipeinfo.pipe_handle, pipe->pipeinfo.pipe_peerhandle};
  }
  if (const auto socket = read_info<socket_fdinfo>(pid, fd, PROC_PIDFDSOCKETINFO)) {
    return {Stream::Kind::kSocket, socket->psi.soi_so};
  }
  if (const auto file = read_info<vnode_fdinfo>(pid, fd, PROC_PIDFDVNODEINFO)) {
    const vinfo_stat& status = file->pvi.vi_stat;
    const uint64_t id = status.vst_ino ^ (uint64_t{status.vst_dev} << 32);
    return S_ISFIFO(status.vst_mode) ? Stream{Stream::Kind::kFifo, id, id} : Stream{Stream::Kind::kFile, id};
  }
  return {};
}

std::vector<OpenStream> read_streams(int pid) {
  const int room = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, nullptr, 0);
  std::vector<proc_fdinfo> entries(std::max(room, 0) / sizeof(proc_fdinfo));
  if (entries.empty()) return {};
  const int filled = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, entries.data(), room);
  entries.resize(std::max(filled, 0) / sizeof(proc_fdinfo));
  std::vector<OpenStream> streams;
  for (const proc_fdinfo& entry : entries) {
    const Stream stream = read_stream(pid, entry.proc_fd);
    const uint32_t flags = open_flags(pid, entry.proc_fd, stream.kind);
    streams.push_back({entry.proc_fd, stream, (flags & FREAD) != 0, (flags & FWRITE) != 0});
  }
  return streams;
}

uint64_t bytes_written(int /*pid*/) { return 0; }

uint64_t stamp_own_process() { return 0; }

bool has_stamp(int /*pid*/, uint64_t /*stamp*/) { return false; }

}  // namespace contained::os
