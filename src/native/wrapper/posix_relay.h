#pragma once

#include "os/posix/descriptor.h"
#include "os/posix/events.h"
#include "wrapper/relaying.h"

namespace contained {

// A relay is a plain child: it has a keeper for its server, and closes when its orders end, as they do if we are
// killed.
class PosixRelayRunner : public RelayRunner {
 public:
  // `events` already watches the harness, and the signals that are to be passed on.
  PosixRelayRunner(Events& events, bool shares_terminal) : events_(events), shares_terminal_(shares_terminal) {}

  std::string own_relay() const override;
  RelayReport run(const RelayLaunch& launch) override;
  std::optional<ExitStatus> await_input() override;

  // Whether an event has been used up that asked for the end.
  bool is_closing() const { return closing_; }

 private:
  Events& events_;
  const bool shares_terminal_;
  bool closing_ = false;
  ExitStatus status_asleep_;  // how the wrapper ends if no server is running
};

}  // namespace contained
