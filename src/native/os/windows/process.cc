#include "core/process.h"

#include <array>

#include "core/fields.h"
#include "os/windows/job.h"
#include "os/windows/nt.h"
#include "os/windows/process_handle.h"
#include "os/windows/text.h"

// Needs windows.h first.
#include <psapi.h>

namespace contained {
namespace {

constexpr DWORD kQueryAccess = SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION;
constexpr double kTicksPerMs = 10'000;
constexpr double kMsFrom1601To1970 = 11'644'473'600'000;

struct Times {
  uint64_t start = 0;
  uint64_t cpu = 0;
};

uint64_t to_ticks(FILETIME time) { return (uint64_t{time.dwHighDateTime} << 32) | time.dwLowDateTime; }

Times read_times(HANDLE process) {
  FILETIME created, exited, kernel, user;
  if (!GetProcessTimes(process, &created, &exited, &kernel, &user)) return {};
  return {to_ticks(created), to_ticks(kernel) + to_ticks(user)};
}

// In words, for the alignment that the entries need.
std::vector<uint64_t> take_snapshot() {
  for (ULONG size = 512 * 1024;;) {
    std::vector<uint64_t> words(size / sizeof(uint64_t) + 1);
    ULONG needed = 0;
    const nt::Status status = nt::query_processes(words.data(), size, &needed);
    if (status >= 0) return words;
    if (status != nt::kInfoLengthMismatch) throw SystemError("NtQuerySystemInformation", nt::to_error_code(status));
    size = needed + size / 2;
  }
}

Process to_process(const nt::ProcessEntry& entry) {
  Process process;
  process.id = {static_cast<int>(entry.pid), entry.create_time};
  process.ppid = static_cast<int>(entry.parent_pid);
  process.threads = static_cast<int>(entry.thread_count);
  process.name = narrow({entry.image_name.text, entry.image_name.bytes / sizeof(wchar_t)});
  process.rss_bytes = entry.working_set;
  process.cpu_ms = static_cast<double>(entry.user_time + entry.kernel_time) / kTicksPerMs;
  return process;
}

}  // namespace

uint64_t start_time(HANDLE process) { return read_times(process).start; }

std::wstring image_path(HANDLE process) {
  for (const DWORD capacity : {DWORD{MAX_PATH}, DWORD{32768}}) {
    std::wstring path(capacity, L'\0');
    DWORD length = capacity;
    if (QueryFullProcessImageNameW(process, 0, path.data(), &length)) return path.substr(0, length);
  }
  return {};
}

bool is_console_host(HANDLE process) {
  static const std::wstring console_host = system_file(L"conhost.exe");
  return compare_names(image_path(process), console_host) == 0;
}

Handle open_process(ProcessId id, DWORD access) {
  Handle process(OpenProcess(kQueryAccess | access, FALSE, static_cast<DWORD>(id.pid)));
  if (process && (start_time(process.get()) != id.start || is_signalled(process.get()))) {
    process.reset();
    SetLastError(ERROR_INVALID_PARAMETER);
  }
  return process;
}

std::optional<Process> read_process(int pid) {
  const Handle handle(OpenProcess(kQueryAccess, FALSE, static_cast<DWORD>(pid)));
  nt::ProcessBasics basics{};
  if (!handle || is_signalled(handle.get()) || nt::query_basics(handle.get(), basics) < 0) return std::nullopt;
  if (basics.pid != static_cast<ULONG_PTR>(pid)) return std::nullopt;  // OpenProcess ignores a pid's two low bits
  const Times times = read_times(handle.get());
  const std::wstring path = image_path(handle.get());
  PROCESS_MEMORY_COUNTERS memory{};
  K32GetProcessMemoryInfo(handle.get(), &memory, sizeof memory);

  Process process;
  process.id = {pid, times.start};
  process.ppid = static_cast<int>(basics.parent_pid);
  process.name = narrow(path.substr(path.rfind(L'\\') + 1));
  process.rss_bytes = memory.WorkingSetSize;
  process.cpu_ms = static_cast<double>(times.cpu) / kTicksPerMs;
  return process;
}

std::optional<Process> read_parent(const Process& child) {
  std::optional<Process> parent = read_process(child.ppid);
  if (parent && parent->id.start > child.id.start) parent.reset();
  return parent;
}

std::vector<Process> list_processes(const CanSkip& /*can_skip*/) {
  const std::vector<uint64_t> snapshot = take_snapshot();
  std::vector<Process> processes;
  for (const auto* at = reinterpret_cast<const BYTE*>(snapshot.data());;) {
    const auto& entry = *reinterpret_cast<const nt::ProcessEntry*>(at);
    // Pid 0 stands for idle time. A process without threads has exited.
    if (entry.pid != 0 && entry.thread_count > 0) processes.push_back(to_process(entry));
    if (entry.next_offset == 0) return processes;
    at += entry.next_offset;
  }
}

double wall_clock_start_ms(const Process& process) {
  return process.id.start == 0 ? 0 : static_cast<double>(process.id.start) / kTicksPerMs - kMsFrom1601To1970;
}

Delivery signal_process(ProcessId id, int signal) {
  const Handle process = open_process(id, PROCESS_TERMINATE);
  if (!process) {
    // A refusal may come from another process that now has the pid, so look again with fewer rights.
    const bool gone = !open_process(id) && GetLastError() == ERROR_INVALID_PARAMETER;
    return gone ? Delivery::kGone : Delivery::kDenied;
  }
  if (signal == 0 || TerminateProcess(process.get(), kExitTerminated)) return Delivery::kSent;
  return Delivery::kGone;  // with the right to terminate, this fails only for one that is already exiting
}

ProcessId own_process() { return {static_cast<int>(GetCurrentProcessId()), start_time(GetCurrentProcess())}; }

uint64_t read_resource_group(int /*pid*/) { return 0; }

uint64_t own_pid_namespace() { return 0; }

uint64_t own_machine() {
  std::array<wchar_t, 256> name{};
  auto size = static_cast<DWORD>(name.size());
  return GetComputerNameExW(ComputerNamePhysicalDnsHostname, name.data(), &size) ? digest(narrow(name.data())) : 0;
}

}  // namespace contained
