#include "os/posix/descriptor.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "core/number.h"
#include "os/posix/os.h"

namespace contained {

void Descriptor::reset(int fd) {
  if (fd_ >= 0) close(fd_);
  fd_ = fd;
}

DescriptorPair create_socket_pair() {
  DescriptorPair pair = os::create_socket_pair();
  if (pair.ours.get() <= STDERR_FILENO) pair.ours = duplicate(pair.ours.get(), STDERR_FILENO + 1);
  return pair;
}

DescriptorPair create_pipe(bool is_ours_to_write) {
  std::array<int, 2> fds{};
  check("pipe", pipe(fds.data()));
  const Descriptor ours(fds.at(is_ours_to_write ? 1 : 0));
  const Descriptor theirs(fds.at(is_ours_to_write ? 0 : 1));
  return {duplicate(ours.get(), STDERR_FILENO + 1), duplicate(theirs.get(), STDERR_FILENO + 1)};
}

Descriptor duplicate(int fd, int lowest) {
  const int copy = fcntl(fd, F_DUPFD_CLOEXEC, lowest);
  // EINVAL means that `lowest` is already past the limit on open files.
  if (copy == -1 && errno == EINVAL) errno = EMFILE;
  return Descriptor(check("dup", copy));
}

void set_blocking(int fd, bool blocking) {
  const int flags = check("fcntl", fcntl(fd, F_GETFL));
  const int wanted = blocking ? flags & ~O_NONBLOCK : flags | O_NONBLOCK;
  if (wanted != flags) check("fcntl", fcntl(fd, F_SETFL, wanted));
}

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = retry_interrupted([&] { return send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL); });
    if (sent == -1 && has_peer_gone(errno)) return false;
    bytes.remove_prefix(check("send", sent));
  }
  return true;
}

ssize_t send_with_descriptors(int socket, std::string_view bytes, const std::vector<Descriptor>& descriptors) {
  std::array<int, kMostSentDescriptors> fds{};
  for (size_t i = 0; i < descriptors.size(); ++i) fds.at(i) = descriptors[i].get();
  const size_t size = descriptors.size() * sizeof(int);
  alignas(cmsghdr) std::array<char, sizeof(cmsghdr) + (2 * sizeof fds)> control{};
  iovec data{const_cast<char*>(bytes.data()), bytes.size()};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = CMSG_SPACE(size);
  auto* rights = reinterpret_cast<cmsghdr*>(control.data());
  rights->cmsg_len = CMSG_LEN(size);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), fds.data(), size);
  return sendmsg(socket, &message, MSG_NOSIGNAL);
}

std::optional<std::string> read_exactly(int fd, size_t size) {
  std::string bytes(size, '\0');
  for (size_t filled = 0; filled < size;) {
    const ssize_t count = retry_interrupted([&] { return read(fd, &bytes[filled], size - filled); });
    if (count == 0 || (count == -1 && errno == ECONNRESET)) return std::nullopt;
    filled += check("read", count);
  }
  return bytes;
}

std::vector<int> numbered_entries(int base, const char* path) {
  Descriptor fd(check("open", openat(base, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(fdopendir(fd.get()), closedir);
  if (!directory) check("fdopendir", -1);
  fd.release();
  std::vector<int> numbers;
  while (const dirent* entry = readdir(directory.get())) {
    if (const auto number = parse_number<int>(entry->d_name)) numbers.push_back(*number);
  }
  return numbers;
}

std::vector<int> open_descriptors() {
  std::vector<int> fds = numbered_entries(AT_FDCWD, os::kDescriptorDirectory);
  // The listing includes the descriptor that was used to read it.
  fds.erase(std::remove_if(fds.begin(), fds.end(), [](int fd) { return fcntl(fd, F_GETFD) == -1; }), fds.end());
  return fds;
}

}  // namespace contained
