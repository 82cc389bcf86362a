#include <algorithm>
#include <utility>

#include "guard/platform.h"
#include "os/windows/descendants.h"
#include "os/windows/harness.h"
#include "os/windows/process_handle.h"
#include "os/windows/sparing.h"

namespace contained {
namespace {

// A job would hold descendants better, but joining one changes what the server may do and misses earlier children.
// So they are known by their ancestry or, where a parent has exited, by the marker.
class WindowsPlatform : public GuardPlatform {
 public:
  explicit WindowsPlatform(const GuardOptions& options)
      : options_(options),
        sparing_(sparing_rules_for(options.daemons, id_of(watch_.harness()), own_process(),
                                   read_root_session(own_process().pid))) {}

  bool wait_for_harness_to_go() override {
    const std::vector<HANDLE> handles = watch_.handles();
    const auto count = static_cast<DWORD>(handles.size());
    return count > 0 && WaitForMultipleObjects(count, handles.data(), FALSE, INFINITE) != WAIT_FAILED;
  }

  bool harness_has_gone() override { return watch_.harness_has_gone(); }

  bool find() override {
    // Nothing here tells a daemon from the rest. Node itself ends the children that it did not detach.
    if (options_.daemons.mode == Daemons::kSpare) return false;
    const std::vector<ProcessId> exited = descendants_.exited();
    // An environment is copied. What a living outsider started is no descendant, whatever it carries.
    descendants_.search([this](int pid) {
      const std::vector<std::string> pairs = read_environment(pid);
      return std::find(pairs.begin(), pairs.end(), options_.marker) != pairs.end();
    });
    descendants_.forget(exited);
    // The server is judged with them, since its own connections do not keep a daemon in use.
    std::vector<ProcessId> all = descendants_.ids();
    all.push_back(own_process());
    all = judge(sparing_, std::move(all));
    all.erase(std::remove(all.begin(), all.end(), own_process()), all.end());
    doomed_ = std::move(all);
    return !doomed_.empty();
  }

  void kill() override { std::for_each(doomed_.begin(), doomed_.end(), terminate_process); }

  const Sparing& sparing() const override { return sparing_; }

 private:
  const GuardOptions options_;
  const HarnessWatch watch_;
  Descendants descendants_{own_process()};
  Sparing sparing_;
  std::vector<ProcessId> doomed_;
};

}  // namespace

const int kTermGraceMs = 0;

std::unique_ptr<GuardPlatform> create_guard_platform(const GuardOptions& options) {
  return std::make_unique<WindowsPlatform>(options);
}

void end_own_process(int exit_code) { TerminateProcess(GetCurrentProcess(), exit_code); }

}  // namespace contained
