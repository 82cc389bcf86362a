#include "keeper/windows/cleanup_thread.h"

#include <array>

#include "core/attempt.h"
#include "os/windows/descriptors.h"
#include "os/windows/pipe.h"
#include "os/windows/spawn.h"
#include "os/windows/thread.h"

namespace contained {
namespace {

constexpr DWORD kPollMs = 10;

// False if nothing was there.
bool read_output(HANDLE pipe, SubprocessResult& result) {
  std::array<char, 4096> chunk{};
  DWORD size = 0;
  if (!PeekNamedPipe(pipe, nullptr, 0, nullptr, &size, nullptr) || size == 0) return false;
  if (!ReadFile(pipe, chunk.data(), static_cast<DWORD>(chunk.size()), &size, nullptr)) return false;
  result.add_output({chunk.data(), size});
  return true;
}

SubprocessResult run_subprocess(SpawnRequest request, int timeout_ms) {
  const int64_t deadline = now_ms() + timeout_ms;
  const Handle input = open_null_device();
  const OneWayPipe output = create_one_way_pipe();
  request.descriptors = {input.get(), output.writing.get(), output.writing.get()};
  const Job job(false);
  const Handle process = spawn_in_job(job, request);
  SubprocessResult result;
  while (now_ms() < deadline) {
    DWORD code = 0;
    if (is_signalled(process.get()) && GetExitCodeProcess(process.get(), &code))
      result.exit_code = static_cast<int>(code);
    if (read_output(output.reading.get(), result)) continue;
    if (result.exit_code) break;
    WaitForSingleObject(process.get(), kPollMs);
  }
  return result;
}

}  // namespace

SubprocessRunner subprocess_runner(const Request& like, bool verbatim) {
  SpawnRequest request;
  request.file = like.file;
  request.cwd = like.cwd;
  request.env = like.env;
  request.verbatim = verbatim;
  request.hide = true;
  return [request](const Words& argv, int timeout_ms) mutable {
    request.argv = argv;
    return run_subprocess(request, timeout_ms);
  };
}

CleanupThread::CleanupThread(ContainerRun run, SubprocessRunner runner) {
  shared_->cleanup.emplace(std::move(run), std::move(runner));
}

void CleanupThread::start(Graces graces, bool client_was_cut_off, std::function<void()> on_over) {
  if (thread_) return;
  thread_ = start_thread([shared = shared_, graces, client_was_cut_off, on_over = std::move(on_over)] {
    if (!attempt([&] { shared->error = shared->cleanup->end(graces); })) shared->error = "out of memory";
    // An owner may exit as soon as there is a result. Unless it has said `over` by then, its keeper does all this
    // again.
    const bool follows_up = shared->cleanup->needs_follow_up(client_was_cut_off);
    if (!follows_up) on_over();
    SetEvent(shared->done.get());
    if (!follows_up) return;
    attempt([&] { shared->cleanup->follow_up(graces.term_ms, client_was_cut_off); });
    on_over();
  });
}

void CleanupThread::join() const {
  if (thread_) WaitForSingleObject(thread_.get(), INFINITE);
}

}  // namespace contained
