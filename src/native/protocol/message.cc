#include "protocol/message.h"

#include "core/fields.h"
#include "core/number.h"

namespace contained {
namespace {

const std::string& field(const Message& message, size_t index) {
  if (index >= message.size()) throw ProtocolError("a field is missing");
  return message[index];
}

template <typename Integer>
Integer number_field(const Message& message, size_t index) {
  const auto number = parse_number<Integer>(field(message, index));
  if (!number) throw ProtocolError("a field is not a number");
  return *number;
}

void append_list(Message& message, const std::vector<std::string>& list) {
  message.push_back(std::to_string(list.size()));
  message.insert(message.end(), list.begin(), list.end());
}

std::vector<std::string> take_list(const Message& message, size_t& index) {
  std::vector<std::string> list;
  for (auto left = number_field<size_t>(message, index++); left > 0; --left) list.push_back(field(message, index++));
  return list;
}

}  // namespace

std::string encode(const Message& message) {
  std::string bytes(kHeaderBytes, '\0');
  for (const std::string& text : message) bytes.append(text).push_back('\0');
  const size_t size = bytes.size() - kHeaderBytes;
  for (size_t i = 0; i < kHeaderBytes; ++i) bytes[i] = static_cast<char>(size >> (8 * i));
  return bytes;
}

size_t body_size(std::string_view header) {
  size_t size = 0;
  for (size_t i = 0; i < kHeaderBytes; ++i) size |= size_t{static_cast<unsigned char>(header[i])} << (8 * i);
  if (size == 0 || size > kMaxMessageBytes) throw ProtocolError("a message has an impossible size");
  return size;
}

std::optional<Message> take_message(std::string& buffer) {
  if (buffer.size() < kHeaderBytes) return std::nullopt;
  const size_t size = body_size(buffer);
  if (buffer.size() < kHeaderBytes + size) return std::nullopt;
  Message message = split_fields(std::string_view(buffer).substr(kHeaderBytes, size));
  buffer.erase(0, kHeaderBytes + size);
  return message;
}

int int_field(const Message& message, size_t index) { return number_field<int>(message, index); }

ProcessId process_field(const Message& message, size_t index) {
  return {int_field(message, index), number_field<uint64_t>(message, index + 1)};
}

void append_process(Message& message, ProcessId id) {
  message.push_back(std::to_string(id.pid));
  message.push_back(std::to_string(id.start));
}

Message with_processes(Message message, const std::vector<ProcessId>& processes) {
  for (const ProcessId& process : processes) append_process(message, process);
  return message;
}

void append_setup(Message& message, const TreeSetup& setup) {
  message.insert(message.end(),
                 {setup.enforcement, std::to_string(setup.resource_group), setup.has_container ? "1" : "0"});
}

TreeSetup setup_field(const Message& message, size_t index) {
  return {field(message, index), number_field<uint64_t>(message, index + 1), int_field(message, index + 2) != 0};
}

Message to_message(const Request& request) {
  Message message{std::to_string(static_cast<int>(request.task)),
                  request.marker,
                  request.file,
                  request.cwd,
                  std::to_string(request.uid),
                  std::to_string(request.gid)};
  append_process(message, request.owner);
  append_list(message, request.flags);
  append_list(message, request.argv);
  append_list(message, request.env);
  return message;
}

Request to_request(const Message& message) {
  const int task = int_field(message, 0);
  if (task < 0 || task > static_cast<int>(Request::Task::kProbe)) throw ProtocolError("an unknown task");
  Request request;
  request.task = static_cast<Request::Task>(task);
  request.marker = field(message, 1);
  request.file = field(message, 2);
  request.cwd = field(message, 3);
  request.uid = int_field(message, 4);
  request.gid = int_field(message, 5);
  request.owner = process_field(message, 6);
  size_t index = 8;
  request.flags = take_list(message, index);
  request.argv = take_list(message, index);
  request.env = take_list(message, index);
  return request;
}

}  // namespace contained
