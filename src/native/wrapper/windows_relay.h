#pragma once

#include "os/windows/handle.h"
#include "wrapper/relaying.h"

namespace contained {

// A relay is in a job of ours, so whatever kills the wrapper ends it, and with it the job that it has for its server.
class WindowsRelayRunner : public RelayRunner {
 public:
  // Each of `reasons` is signalled from the moment that it asks for the end.
  WindowsRelayRunner(const Containment& containment, std::vector<HANDLE> reasons)
      : containment_(containment), reasons_(std::move(reasons)) {}

  std::string own_relay() const override;
  RelayReport run(const RelayLaunch& launch) override;
  std::optional<ExitStatus> await_input() override;

 private:
  // False if a reason came first.
  bool wait_for(HANDLE handle) const;

  const Containment& containment_;
  const std::vector<HANDLE> reasons_;
};

}  // namespace contained
