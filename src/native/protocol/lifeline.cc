#include "protocol/lifeline.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/fields.h"

namespace contained {

std::optional<Message> read_message(int socket) {
  const auto header = read_exactly(socket, kHeaderBytes);
  if (!header) return std::nullopt;
  const auto body = read_exactly(socket, body_size(*header));
  if (!body) return std::nullopt;
  return split_fields(*body);
}

void throw_failure(const Message& message) {
  const int code = int_field(message, 2);
  throw SystemError(message[1], code, static_cast<Phase>(int_field(message, 3)));
}

bool run_reporting_failure(int socket, const std::function<void()>& step) noexcept {
  const auto report = [socket](const char* call, int code, Phase phase = Phase::kSetup) {
    const std::string bytes = encode({"failed", call, std::to_string(code), std::to_string(static_cast<int>(phase))});
    send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  };
  try {
    step();
    return true;
  } catch (const SystemError& failure) {
    report(failure.call(), failure.code(), failure.phase());
  } catch (const std::bad_alloc&) {
    report("malloc", ENOMEM);
  } catch (const std::exception&) {
    report("keeper", EINVAL, Phase::kKeeper);
  }
  return false;
}

Lifeline::Lifeline(int socket) : socket_(socket) { set_blocking(socket_, false); }

void Lifeline::send(const Message& message) {
  unsent_ += encode(message);
  flush();
}

void Lifeline::send(const Message& first, const std::vector<Descriptor>& descriptors) {
  unsent_ = encode(first);
  if (!descriptors.empty()) unsent_.erase(0, std::max<ssize_t>(send_with_descriptors(fd(), unsent_, descriptors), 0));
  flush();
}

void Lifeline::flush() {
  if (unsent_.empty()) return;
  const ssize_t sent = ::send(fd(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (sent >= 0) {
    unsent_.erase(0, sent);
  } else if (has_peer_gone(errno)) {
    unsent_.clear();
  }
}

std::optional<std::vector<Message>> Lifeline::receive() {
  std::array<char, 512> chunk{};
  const ssize_t count = read(fd(), chunk.data(), chunk.size());
  if (count == 0 || (count == -1 && errno != EAGAIN && errno != EINTR)) return std::nullopt;
  if (count > 0) received_.append(chunk.data(), count);
  std::vector<Message> messages;
  while (auto message = take_message(received_)) messages.push_back(std::move(*message));
  return messages;
}

}  // namespace contained
