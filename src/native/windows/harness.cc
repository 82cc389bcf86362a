#include "windows/harness.h"

#include "windows/peb.h"
#include "windows/pipe_probe.h"
#include "windows/process_handle.h"
#include "windows/thread.h"

namespace contained {
namespace {

// No event marks the hang-up of a pipe that we must not read.
constexpr DWORD kProbeIntervalMs = 100;
constexpr DWORD kProbeTimeoutMs = 250;
constexpr int kMostLaunchers = 64;

// Launchers such as npx pass their stdin on, so the harness is the nearest ancestor with another. Where the chain is
// broken or unreadable we watch nobody: a launcher may exit without anything being wrong.
Handle open_harness(HANDLE own_stdin) {
  std::optional<Process> process = read_process(own_process().pid);
  for (int depth = 0; process && depth < kMostLaunchers; ++depth) {
    process = read_parent(*process);
    if (!process) break;
    Handle ancestor = open_process(process->id);
    const std::optional<Handle> its_stdin = copy_stdin_of(process->id.pid);
    if (!ancestor || !its_stdin) break;
    const bool shared = *its_stdin ? same_object(its_stdin->get(), own_stdin) : own_stdin == nullptr;
    if (!shared) return ancestor;
  }
  return nullptr;
}

}  // namespace

HarnessWatch::HarnessWatch() {
  HANDLE standard = GetStdHandle(STD_INPUT_HANDLE);
  Handle input = standard == INVALID_HANDLE_VALUE ? nullptr : duplicate(GetCurrentProcess(), standard);
  harness_ = open_harness(input.get());
  if (!input || GetFileType(input.get()) != FILE_TYPE_PIPE) return;
  stdin_ = std::move(input);
  // A probe that is stuck behind the server's read returns with it, which a hang-up brings about.
  hang_up_ = start_thread([pipe = stdin_] {
    while (probe_pipe(pipe.get()) != PipeStatus::kHungUp) Sleep(kProbeIntervalMs);
  });
}

std::vector<HANDLE> HarnessWatch::handles() const {
  std::vector<HANDLE> handles;
  if (harness_) handles.push_back(harness_.get());
  if (hang_up_) handles.push_back(hang_up_.get());
  return handles;
}

bool HarnessWatch::harness_has_gone() const {
  for (HANDLE handle : handles()) {
    if (is_signalled(handle)) return true;
  }
  return stdin_ && PipeProbe(stdin_.get()).result(kProbeTimeoutMs) == PipeStatus::kHungUp;
}

}  // namespace contained
