#include "core/process.h"

#include <array>
#include <csignal>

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

std::wstring term_event_name(ProcessId id) {
  return LR"(Local\spawn-contained-keeper-)" + std::to_wstring(id.pid) + L'-' + std::to_wstring(id.start);
}

}  // namespace

uint64_t start_time(HANDLE process) { return read_times(process).start; }

ProcessId id_of(HANDLE process) { return {static_cast<int>(GetProcessId(process)), start_time(process)}; }

bool is_exiting(HANDLE process) {
  DWORD code = STILL_ACTIVE;
  return is_signalled(process) || (GetExitCodeProcess(process, &code) && code != STILL_ACTIVE);
}

Handle create_term_event(ProcessId keeper) {
  return own(CreateEventW(nullptr, TRUE, FALSE, term_event_name(keeper).c_str()), "CreateEventW");
}

Handle open_term_event(ProcessId id) {
  return Handle(OpenEventW(EVENT_MODIFY_STATE, FALSE, term_event_name(id).c_str()));
}

std::wstring image_path(HANDLE process) {
  for (const DWORD capacity : {DWORD{MAX_PATH}, DWORD{32768}}) {
    std::wstring path(capacity, L'\0');
    DWORD length = capacity;
    if (QueryFullProcessImageNameW(process, 0, path.data(), &length)) return path.substr(0, length);
  }
  return {};
}

const std::string& own_executable() {
  static const std::string path = narrow(image_path(GetCurrentProcess()));
  return path;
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
  const std::vector<uint64_t> snapshot = nt::query_system(nt::kSystemProcesses);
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
  if (const Handle keeper = signal == SIGTERM ? open_term_event(id) : nullptr) {
    return SetEvent(keeper.get()) ? Delivery::kSent : Delivery::kDenied;
  }
  const Handle process = open_process(id, PROCESS_TERMINATE);
  if (!process) {
    // A refusal may come from another process that now has the pid, so look again with fewer rights.
    const bool gone = !open_process(id) && GetLastError() == ERROR_INVALID_PARAMETER;
    return gone ? Delivery::kGone : Delivery::kDenied;
  }
  if (signal == 0 || TerminateProcess(process.get(), kExitTerminated)) return Delivery::kSent;
  return Delivery::kGone;  // with the right to terminate, this fails only for one that is already exiting
}

Delivery terminate_process(ProcessId id) {
  constexpr int kSigKill = 9;
  return signal_process(id, kSigKill);
}

ProcessId own_process() { return id_of(GetCurrentProcess()); }

uint64_t read_resource_group(int /*pid*/) { return 0; }

uint64_t own_pid_namespace() { return 0; }

uint64_t own_machine() {
  std::array<wchar_t, 256> name{};
  auto size = static_cast<DWORD>(name.size());
  return GetComputerNameExW(ComputerNamePhysicalDnsHostname, name.data(), &size) ? digest(narrow(name.data())) : 0;
}

}  // namespace contained
