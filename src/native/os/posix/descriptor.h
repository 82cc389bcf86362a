#pragma once

#include <sys/types.h>

#include <cerrno>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/system_error.h"

namespace contained {

// Passes on the result of a call that reports failure as -1 and errno.
template <typename Result>
Result check(const char* call, Result result) {
  if (result == -1) {
    const int code = errno;
    throw SystemError(call, code);
  }
  return result;
}

template <typename Call>
auto retry_interrupted(Call call) {
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    reset(other.release());
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset(int fd = -1);

 private:
  int fd_ = -1;
};

struct DescriptorPair {
  Descriptor ours;
  Descriptor theirs;
};

// Both ends are close-on-exec. Ours is never 0, 1 or 2, which libuv would refuse to close.
DescriptorPair create_socket_pair();

// The same with a pipe, which goes one way.
DescriptorPair create_pipe(bool is_ours_to_write);

// A close-on-exec copy, numbered `lowest` or above.
Descriptor duplicate(int fd, int lowest);

void set_blocking(int fd, bool blocking);

inline bool has_peer_gone(int code) { return code == EPIPE || code == ECONNRESET || code == ENOTCONN; }

// Blocks until all is sent, and never raises SIGPIPE. False if the other end has gone.
bool send_all(int socket, std::string_view bytes);

inline constexpr size_t kMostSentDescriptors = 2;

// As send(), with copies of these descriptors attached to the first byte.
ssize_t send_with_descriptors(int socket, std::string_view bytes, const std::vector<Descriptor>& descriptors);

// Blocks until `size` bytes have come. Nothing if the input ends first.
std::optional<std::string> read_exactly(int fd, size_t size);

// The entries of a directory whose names are numbers. `path` may be relative to `base`.
std::vector<int> numbered_entries(int base, const char* path);

std::vector<int> open_descriptors();

}  // namespace contained
