#include <algorithm>

#include "guard/platform.h"
#include "os/windows/descendants.h"
#include "os/windows/harness.h"

namespace contained {
namespace {

// A job would hold descendants better, but joining one changes what the server may do and misses earlier children.
// So they are known by their ancestry or, where a parent has exited, by the marker.
class WindowsPlatform : public GuardPlatform {
 public:
  explicit WindowsPlatform(const GuardOptions& options)
      : marker_(options.marker), spare_daemons_(options.daemons.mode == Daemons::kSpare) {}

  bool wait_for_harness_to_go() override {
    const std::vector<HANDLE> handles = watch_.handles();
    const auto count = static_cast<DWORD>(handles.size());
    return count > 0 && WaitForMultipleObjects(count, handles.data(), FALSE, INFINITE) != WAIT_FAILED;
  }

  bool harness_has_gone() override { return watch_.harness_has_gone(); }

  bool find() override {
    // Nothing here tells a daemon from the rest. Node itself ends the children that it did not detach.
    if (spare_daemons_) return false;
    const std::vector<ProcessId> exited = descendants_.exited();
    // An environment is copied. What a living outsider started is no descendant, whatever it carries.
    descendants_.search([this](int pid) {
      const std::vector<std::string> pairs = read_environment(pid);
      return std::find(pairs.begin(), pairs.end(), marker_) != pairs.end();
    });
    descendants_.forget(exited);
    return !descendants_.held().empty();
  }

  void kill() override { descendants_.terminate(); }

 private:
  const HarnessWatch watch_;
  const std::string marker_;
  const bool spare_daemons_;
  Descendants descendants_{own_process()};
};

}  // namespace

const int kTermGraceMs = 0;

std::unique_ptr<GuardPlatform> create_guard_platform(const GuardOptions& options) {
  return std::make_unique<WindowsPlatform>(options);
}

void end_own_process(int exit_code) { TerminateProcess(GetCurrentProcess(), exit_code); }

}  // namespace contained
