#include "os/windows/harness.h"

#include "os/windows/peb.h"
#include "os/windows/pipe_probe.h"
#include "os/windows/process_handle.h"
#include "os/windows/thread.h"

namespace contained {
namespace {

// No event marks the hang-up of a pipe that we must not read.
constexpr DWORD kProbeIntervalMs = 100;
constexpr int kMostLaunchers = 64;

bool is_pipe(DWORD which) { return GetFileType(GetStdHandle(which)) == FILE_TYPE_PIPE; }

// A launcher such as npx hands us its own pipes. A console, a file or NUL alone tells nothing, since unrelated
// processes share those. Nothing if the process cannot be read.
std::optional<bool> is_launcher(int pid) {
  std::vector<DWORD> telling{STD_INPUT_HANDLE};
  if (!is_pipe(STD_INPUT_HANDLE)) telling.push_back(STD_OUTPUT_HANDLE);
  if (!is_pipe(telling.back())) return false;
  for (const DWORD which : telling) {
    const std::optional<Handle> theirs = copy_standard_handle(pid, which);
    if (!theirs) return std::nullopt;
    if (!*theirs || !same_object(theirs->get(), GetStdHandle(which))) return false;
  }
  return true;
}

// The nearest ancestor that is no launcher. Where the chain is broken or unreadable we watch nobody, because a launcher
// may exit without anything being wrong.
Handle open_harness(int known_pid) {
  std::optional<Process> process = read_process(own_process().pid);
  for (int depth = 0; process && depth < kMostLaunchers; ++depth) {
    process = read_parent(*process);
    if (!process) break;
    const std::optional<bool> launcher = process->id.pid == known_pid ? false : is_launcher(process->id.pid);
    if (!launcher) break;
    if (!*launcher) return open_process(process->id);
  }
  return nullptr;
}

}  // namespace

HarnessWatch::HarnessWatch(bool heeds_stdin, int known_pid) : harness_(open_harness(known_pid)) {
  if (!heeds_stdin || !is_pipe(STD_INPUT_HANDLE)) return;
  stdin_ = copy_of(GetStdHandle(STD_INPUT_HANDLE));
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
  return stdin_ && PipeProbe(stdin_.get()).result() == PipeStatus::kHungUp;
}

}  // namespace contained
