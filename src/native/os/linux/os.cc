#include "os/posix/os.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

#include "os/linux/procfs.h"
#include "os/linux/syscalls.h"

namespace contained::os {
namespace {

constexpr int kSignalCount = 64;

// sigaction() refuses to touch the C library's own signals.
void reset_actions(int first, int last) {
  const std::array<uint64_t, 4> default_action{};
  for (int signal = first; signal <= last; ++signal) {
    syscall(SYS_rt_sigaction, signal, default_action.data(), nullptr, kSignalCount / CHAR_BIT);
  }
}

}  // namespace

const char* const kDescriptorDirectory = "/proc/self/fd";

// glibc before 2.24 forks unless it is told not to.
const short kSpawnFlags = POSIX_SPAWN_USEVFORK;

DescriptorPair create_socket_pair() {
  std::array<int, 2> fds{};
  check("socketpair", socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds.data()));
  return {Descriptor(fds[0]), Descriptor(fds[1])};
}

void close_descriptors_from(int lowest) {
  if (syscall(kCloseRange, lowest, UINT_MAX, 0) == 0) return;
  for (const int fd : open_descriptors()) {
    if (fd >= lowest) close(fd);
  }
}

void reset_signal_actions() { reset_actions(1, kSignalCount); }

// glibc's posix_spawn leaves 32 and 33 ignored, and musl keeps 34 too.
void reset_private_signal_actions() { reset_actions(32, 34); }

std::string own_executable() {
  std::string path = read_link("/proc/self/exe");
  if (path.empty()) check("readlink /proc/self/exe", -1);
  return path;
}

int execute(const char* path, char* const* argv, char* const* env) {
  execve(path, argv, env);
  return errno;
}

std::vector<Descriptor> peek_descriptors(int socket) {
  std::array<int, kMostSentDescriptors> fds{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fds)> control{};
  char byte = 0;
  iovec data{&byte, 1};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  if (retry_interrupted([&] { return recvmsg(socket, &message, MSG_PEEK | MSG_CMSG_CLOEXEC); }) != 1) return {};
  const cmsghdr* rights = CMSG_FIRSTHDR(&message);
  if (rights == nullptr) return {};
  const size_t bytes = std::min<size_t>(rights->cmsg_len - CMSG_LEN(0), sizeof fds);
  std::memcpy(fds.data(), CMSG_DATA(rights), bytes);
  std::vector<Descriptor> received(fds.begin(), fds.begin() + (bytes / sizeof(int)));
  // In a process that has closed its stdio, they must not pass for that.
  for (Descriptor& one : received) {
    if (one.get() <= STDERR_FILENO) one.reset(fcntl(one.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  }
  return received;
}

int socket_peer(int fd) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

Delivery signal_child_of(int parent, ProcessId child, int signal) { return signal_checked(child, parent, signal); }

// Linux has not enforced the limit on file locks since 2.4.25, and lets anyone read it.
uint64_t tag_own_process() {
  constexpr int kPidBits = 22;
  const ProcessId self = own_process();
  const uint64_t tag = (uint64_t{1} << 62) | (self.start << kPidBits) | static_cast<uint64_t>(self.pid);
  rlimit limit{};
  if (getrlimit(RLIMIT_LOCKS, &limit) == -1) return 0;
  limit.rlim_cur = tag;
  return setrlimit(RLIMIT_LOCKS, &limit) == 0 && has_tag(self.pid, tag) ? tag : 0;
}

bool has_tag(int pid, uint64_t tag) {
  const auto limits = read_proc_file(AT_FDCWD, "/proc/" + std::to_string(pid) + "/limits");
  return limits && limits->find(' ' + std::to_string(tag) + ' ') != std::string::npos;
}

}  // namespace contained::os
