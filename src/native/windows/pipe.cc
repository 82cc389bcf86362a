#include "windows/pipe.h"

#include <atomic>
#include <string>

#include "windows/nt.h"
#include "windows/thread.h"

namespace contained {
namespace {

constexpr DWORD kBufferBytes = 64 * 1024;

std::wstring new_pipe_name() {
  static std::atomic<uint64_t> count{0};
  LARGE_INTEGER now;
  QueryPerformanceCounter(&now);
  // An AppContainer may create pipes only under LOCAL.
  return LR"(\\.\pipe\LOCAL\spawn-contained-)" + std::to_wstring(GetCurrentProcessId()) + L'-' +
         std::to_wstring(now.QuadPart) + L'-' + std::to_wstring(++count);
}

}  // namespace

Pipe create_pipe(bool theirs_overlapped) {
  // There is one instance, and it must be new. So a stranger that takes the name or connects first makes this fail,
  // and never gets to see the tree's data.
  const std::wstring name = new_pipe_name();
  Pipe pipe;
  pipe.ours =
      own(CreateNamedPipeW(name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                           PIPE_TYPE_BYTE | PIPE_READMODE_BYTE | PIPE_WAIT | PIPE_REJECT_REMOTE_CLIENTS, 1,
                           kBufferBytes, kBufferBytes, 0, nullptr),
          "CreateNamedPipeW");
  // Opening the other end connects the two; ConnectNamedPipe would only report ERROR_PIPE_CONNECTED.
  pipe.theirs = own(CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                                theirs_overlapped ? FILE_FLAG_OVERLAPPED : 0, nullptr),
                    "CreateFileW");
  return pipe;
}

PipeStatus probe_pipe(HANDLE pipe) {
  if (GetFileType(pipe) != FILE_TYPE_PIPE) return PipeStatus::kUnknown;
  // PeekNamedPipe reports a hang-up only once all the data has been read.
  nt::PipeState state{};
  const nt::Status status = nt::query_pipe(pipe, state);
  if (status == nt::kPipeBroken || status == nt::kPipeDisconnected) return PipeStatus::kHungUp;
  if (status < 0) return PipeStatus::kUnknown;
  if (state.state == nt::kPipeStateClosing || state.state == nt::kPipeStateDisconnected) return PipeStatus::kHungUp;
  return state.write_quota_available == 0 ? PipeStatus::kFull : PipeStatus::kOpen;
}

PipeStatus probe_pipe_within(HANDLE pipe, DWORD timeout_ms) {
  const std::shared_ptr<void> copy = duplicate(GetCurrentProcess(), pipe);
  if (!copy || GetFileType(pipe) != FILE_TYPE_PIPE) return PipeStatus::kUnknown;
  const auto status = std::make_shared<std::atomic<PipeStatus>>(PipeStatus::kInUse);
  const Handle thread = start_thread([copy, status] { *status = probe_pipe(copy.get()); });
  if (WaitForSingleObject(thread.get(), timeout_ms) == WAIT_OBJECT_0) return *status;
  CancelSynchronousIo(thread.get());  // or else the thread ends when the other call does
  return PipeStatus::kInUse;
}

}  // namespace contained
