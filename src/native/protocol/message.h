// What passes over the lifeline. A message is a 32-bit little-endian size, then that many bytes of NUL-terminated
// fields. The owner's version is on the keeper's command line, and `failed` keeps its form in every version.
// `started` may carry the two ends of the backstop: see os/posix/backstop.h.
//
//   to the keeper                      from the keeper
//   a Request, first and once          started <pid> <start> <TreeSetup>  |  failed <call> <errno> <phase>
//   signal <number>                    exit <code> <signal>                              (signal 0: it exited)
//   signal-group <number>: to the root's group, as a terminal would
//   signal-tree <number>: to every member
//   terminate: SIGTERM, unless the root has had it
//   abandon: skip the graces
//   wrapper-killed: from a relay
//   graces <stdin ms> <term ms>: an empty one stays as it is
//   cancel <number>: to all, and close  cancelled: once the signal has been sent
//                                      kept: after `exit`, if the tree stays open with members in it
//                                      draining: after `exit`, if a filter may still hold output
//                                      limit <name>: before the exit that it causes
//                                      cleanup-failed <text>: of a container, before `closed`
//                                      ended <pid> <command>: for each, before `closed`
//                                      spared <reason> <pid> <start>: likewise
//   members                            members {<pid> <start>}
//   close, or the end of the lifeline  closed <ended by> <terminated> <ms> {<pid> <start>}   (the survivors)
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/process.h"

namespace contained {

using Message = std::vector<std::string>;

inline constexpr size_t kHeaderBytes = 4;
// Far above what any kernel accepts as arguments and environment.
inline constexpr size_t kMaxMessageBytes = size_t{64} << 20;

class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::string encode(const Message& message);

// The size that a header announces. Throws ProtocolError if no message can have it.
size_t body_size(std::string_view header);

// Removes the first message from `buffer`, if all of it has come. Throws ProtocolError.
std::optional<Message> take_message(std::string& buffer);

// Throws ProtocolError unless that field exists and is a number.
int int_field(const Message& message, size_t index);
ProcessId process_field(const Message& message, size_t index);  // reads two fields

void append_process(Message& message, ProcessId id);
Message with_processes(Message message, const std::vector<ProcessId>& processes);

struct ExitStatus {
  int code = 0;
  int signal = 0;  // 0 if it exited
};

// How a tree turned out to be held.
struct TreeSetup {
  std::string enforcement;      // of its limits; empty without any
  uint64_t resource_group = 0;  // the root's, which then replaces the marker's; 0 if it is the owner's
  bool has_container = false;
};

void append_setup(Message& message, const TreeSetup& setup);
TreeSetup setup_field(const Message& message, size_t index);  // reads three fields

struct Request {
  enum class Task {
    kStart,  // start the command and hold its tree
    kProbe,  // set everything up, but run nothing
  };
  Task task = Task::kStart;
  ProcessId owner;
  std::vector<std::string> flags;
  std::string marker;
  std::string file;
  std::vector<std::string> argv;
  std::vector<std::string> env;  // without the marker
  std::string cwd;               // empty: the owner's
  int uid = -1;
  int gid = -1;
};

Message to_message(const Request& request);
Request to_request(const Message& message);  // throws ProtocolError

}  // namespace contained
