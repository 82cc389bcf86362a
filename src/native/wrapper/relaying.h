// The wrapper's part in servers that sleep. It knows nothing of MCP: it runs the relay, a Node program, keeps the state
// that a relay ends with, and runs another when stdin has something to read. Messages are as in protocol/message.h.
//
//   to the relay's descriptor 3                        from its descriptor 4
//   flags {<flag>}, command {<word>}, env {<pair>}     ready           before it has read or started anything
//   open-files <soft limit>     on POSIX
//   serve <version> <state>     empty the first time   sleep <state>   or
//   signal <number>                                    exit <code> <signal> awake|asleep
//   the end of the stream: close
//
// On Windows the orders start with `harness <pid>`, and `close` is a message. The stream ends only with the wrapper.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/containment.h"
#include "protocol/message.h"

namespace contained {

// One line on stderr, in our name.
void complain(const std::string& text);

// What one relay has said.
struct RelayReport {
  bool ready = false;
  std::optional<std::string> state;
  std::optional<ExitStatus> status;
  bool has_closed_asleep = false;  // so the status is no server's

  // Takes the next bytes from its descriptor 4. Throws ProtocolError.
  void read(std::string_view bytes);

 private:
  std::string unread_;
};

struct RelayLaunch {
  std::vector<std::string> argv;
  std::vector<std::string> env;
  std::string orders;
  int patience_ms = 0;  // from the order to close, until a relay counts as stuck
};

// What each system does its own way.
class RelayRunner {
 public:
  virtual ~RelayRunner() = default;

  // The relay of this executable's own version, for a command line that names none: see docs/architecture.md.
  virtual std::string own_relay() const = 0;

  // Returns once the relay has gone. One that could not be run is not `ready`.
  virtual RelayReport run(const RelayLaunch& launch) = 0;

  // Blocks without reading. Nothing once stdin has bytes, and otherwise how the wrapper is to end.
  virtual std::optional<ExitStatus> await_input() = 0;
};

// Nothing, after a word on stderr, if no relay can be run. Stdin is then untouched, and the command has not started.
std::optional<ExitStatus> run_relays(const WrapperArguments& arguments, const std::vector<std::string>& env,
                                     RelayRunner& runner);

}  // namespace contained
