#include "os/windows/pipe.h"

#include <atomic>
#include <string>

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
  // There is one instance, and it must be new. So another process that takes the name or connects first makes this
  // fail, and never gets to see the tree's data.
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

}  // namespace contained
