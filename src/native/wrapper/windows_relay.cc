#include "wrapper/windows_relay.h"

#include <array>

#include "core/attempt.h"
#include "core/roles.h"
#include "os/windows/descriptors.h"
#include "os/windows/pipe.h"
#include "os/windows/process_handle.h"
#include "os/windows/spawn.h"
#include "os/windows/text.h"
#include "os/windows/thread.h"

namespace contained {
namespace {

// For a read that is due to return, since the harness has gone.
constexpr DWORD kLastLookMs = 250;

// A read of no bytes returns once there are some, or no writer is left. The harness may have made stdin overlapped.
void block_until_readable(HANDLE pipe, HANDLE event) {
  OVERLAPPED overlapped{};
  overlapped.hEvent = event;
  char nothing = 0;
  DWORD size = 0;
  if (!ReadFile(pipe, &nothing, 0, &size, &overlapped) && GetLastError() == ERROR_IO_PENDING) {
    GetOverlappedResult(pipe, &overlapped, &size, TRUE);
  }
}

}  // namespace

// An ordinary user cannot make a symbolic link, so a file beside the executable names the folder of its version.
std::string WindowsRelayRunner::own_relay() const {
  const std::wstring executable = widen(own_executable());
  const std::wstring folder = executable.substr(0, executable.rfind(L'\\') + 1);
  const Handle pointer(CreateFileW((folder + L"current.txt").c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                   nullptr, OPEN_EXISTING, 0, nullptr));
  std::array<char, MAX_PATH> version{};
  DWORD size = 0;
  ReadFile(pointer.get(), version.data(), MAX_PATH, &size, nullptr);
  return narrow(folder) + std::string(version.data(), size) + '\\' + kRelayName;
}

bool WindowsRelayRunner::wait_for(HANDLE handle) const {
  std::vector<HANDLE> handles{handle};
  handles.insert(handles.end(), reasons_.begin(), reasons_.end());
  const DWORD woken = WaitForMultipleObjects(static_cast<DWORD>(handles.size()), handles.data(), FALSE, INFINITE);
  if (woken == WAIT_FAILED) throw_last_error("WaitForMultipleObjects");
  return woken == WAIT_OBJECT_0;
}

RelayReport WindowsRelayRunner::run(const RelayLaunch& launch) {
  OneWayPipe orders = create_one_way_pipe();
  OneWayPipe reports = create_one_way_pipe();
  SpawnRequest request;
  request.file = launch.argv.front();
  request.argv = launch.argv;
  request.env = launch.env;
  request.descriptors = own_descriptors();
  request.descriptors.resize(3);
  request.descriptors.insert(request.descriptors.end(), {orders.reading.get(), reports.writing.get()});
  request.share_terminal = share_terminal_;

  RelayReport report;
  Handle relay;
  if (!attempt([&] { relay = spawn_uncontained(request); })) return report;
  orders.reading.reset();
  reports.writing.reset();
  const Handle reader = start_thread([&] {
    attempt([&] { read_to_end(reports.reading.get(), [&](std::string_view bytes) { report.read(bytes); }); });
  });
  if (harness_ != nullptr) write_all(orders.writing.get(), encode({"harness", std::to_string(GetProcessId(harness_))}));
  write_all(orders.writing.get(), launch.orders);
  if (!wait_for(reader.get())) {
    write_all(orders.writing.get(), encode({"close"}));
    if (WaitForSingleObject(reader.get(), launch.patience_ms) != WAIT_OBJECT_0)
      TerminateProcess(relay.get(), kExitTerminated);
    WaitForSingleObject(reader.get(), INFINITE);
  }
  return report;
}

std::optional<ExitStatus> WindowsRelayRunner::await_input() {
  HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  const Handle reader = start_thread(
      [input, event = std::shared_ptr<void>(create_event())] { block_until_readable(input, event.get()); });
  // What came just before a hang-up is served too.
  const bool stirred = wait_for(reader.get()) || WaitForSingleObject(reader.get(), kLastLookMs) == WAIT_OBJECT_0;
  DWORD unread = 0;
  if (stirred && PeekNamedPipe(input, nullptr, 0, nullptr, &unread, nullptr)) return std::nullopt;
  return ExitStatus{};
}

}  // namespace contained
