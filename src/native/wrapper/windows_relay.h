#pragma once

#include "os/windows/handle.h"
#include "wrapper/relaying.h"

namespace contained {

class WindowsRelayRunner : public RelayRunner {
 public:
  // `harness` may be null. Each of `reasons` is signalled from the moment that it asks for the end.
  WindowsRelayRunner(bool share_terminal, HANDLE harness, std::vector<HANDLE> reasons)
      : share_terminal_(share_terminal), harness_(harness), reasons_(std::move(reasons)) {}

  std::string own_relay() const override;
  RelayReport run(const RelayLaunch& launch) override;
  std::optional<ExitStatus> await_input() override;

 private:
  // False if a reason came first.
  bool wait_for(HANDLE handle) const;

  const bool share_terminal_;
  HANDLE harness_;
  const std::vector<HANDLE> reasons_;
};

}  // namespace contained
