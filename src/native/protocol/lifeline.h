// The socket between a keeper and its owner.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "os/posix/descriptor.h"
#include "protocol/message.h"

namespace contained {

// Blocks for one message and reads no further. Nothing if the other end has gone.
std::optional<Message> read_message(int socket);

// Throws the SystemError that a `failed` message describes.
[[noreturn]] void throw_failure(const Message& message);

// False, after sending a `failed` message, if `step` throws. Nothing escapes, so a forked child cannot unwind into the
// destructors of its parent's objects.
bool run_reporting_failure(int socket, const std::function<void()>& step) noexcept;

// The keeper's end of the socket. It never blocks, so an owner that has stopped reading cannot hold up the shutdown.
class Lifeline {
 public:
  explicit Lifeline(int socket);

  int fd() const { return socket_; }
  bool has_unsent() const { return !unsent_.empty(); }

  void send(const Message& message);
  // The first message can carry copies of descriptors. If they cannot be sent, the message goes without them.
  void send(const Message& first, const std::vector<Descriptor>& descriptors);
  void flush();

  // What has come so far. Nothing once the owner has gone.
  std::optional<std::vector<Message>> receive();

 private:
  int socket_;  // open until we exit, which is how the owner learns of that
  std::string received_;
  std::string unsent_;
};

}  // namespace contained
