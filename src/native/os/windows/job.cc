#include "os/windows/job.h"

#include <array>
#include <cstddef>

#include "os/windows/process_handle.h"

namespace contained {
namespace {

void set_flags(HANDLE job, DWORD flags) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = flags;
  if (!SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits)) {
    throw_last_error("SetInformationJobObject");
  }
}

Handle create_job(DWORD flags) {
  Handle job = own(CreateJobObjectW(nullptr, nullptr), "CreateJobObjectW");
  set_flags(job.get(), flags);
  return job;
}

void add_if_member(HANDLE job, DWORD pid, std::vector<Member>& members) {
  Handle process(OpenProcess(SYNCHRONIZE | PROCESS_QUERY_INFORMATION, FALSE, pid));
  if (!process) process.reset(OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
  if (!process) {
    if (GetLastError() != ERROR_INVALID_PARAMETER) members.push_back({{static_cast<int>(pid), 0}, nullptr});
    return;
  }
  BOOL inside = TRUE;  // the pid may have passed to another process since it was listed
  if (IsProcessInJob(process.get(), job, &inside) && !inside) return;
  if (is_signalled(process.get()) || is_console_host(process.get())) return;
  const ProcessId id{static_cast<int>(pid), start_time(process.get())};
  members.push_back({id, std::move(process)});
}

}  // namespace

// Without the second flag, a crashed member would wait for someone to dismiss an error dialog.
Job::Job(bool allow_breakaway)
    : handle_(create_job(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION |
                         (allow_breakaway ? JOB_OBJECT_LIMIT_BREAKAWAY_OK : 0))) {}

Handle create_inner_job() { return create_job(JOB_OBJECT_LIMIT_BREAKAWAY_OK); }

std::vector<DWORD> Job::pids() const {
  using List = JOBOBJECT_BASIC_PROCESS_ID_LIST;
  constexpr size_t kHeaderWords = offsetof(List, ProcessIdList) / sizeof(ULONG_PTR);
  for (std::vector<ULONG_PTR> words(64);; words.resize(words.size() * 4)) {
    auto* list = reinterpret_cast<List*>(words.data());
    const auto size = static_cast<DWORD>(words.size() * sizeof(ULONG_PTR));
    if (!QueryInformationJobObject(get(), JobObjectBasicProcessIdList, list, size, nullptr)) {
      if (GetLastError() != ERROR_MORE_DATA) throw_last_error("QueryInformationJobObject");
    } else if (list->NumberOfProcessIdsInList < words.size() - kHeaderWords) {
      std::vector<DWORD> pids(list->NumberOfProcessIdsInList);
      for (size_t i = 0; i < pids.size(); ++i) pids[i] = static_cast<DWORD>(words[kHeaderWords + i]);
      return pids;
    }
  }
}

std::vector<Member> Job::members() const {
  // A listed process may start another and exit before we open it, so "none" counts only once the list holds still.
  std::vector<Member> members;
  for (std::vector<DWORD> previous; members.empty();) {
    std::vector<DWORD> listed = pids();
    if (listed == previous) break;
    for (const DWORD pid : listed) add_if_member(get(), pid, members);
    previous = std::move(listed);
  }
  return members;
}

// A failure shows as survivors.
void Job::terminate() const { TerminateJobObject(get(), kExitTerminated); }

void Job::release() const {
  set_flags(get(), JOB_OBJECT_LIMIT_BREAKAWAY_OK);
  set_cpu_rate(get(), 0);
}

bool set_cpu_rate(HANDLE job, DWORD rate) {
  // JOBOBJECT_CPU_RATE_CONTROL_INFORMATION, which older headers lack.
  constexpr int kCpuRateClass = 15;
  constexpr DWORD kEnabledWithHardCap = 0x1 | 0x4;
  std::array<DWORD, 2> control{rate == 0 ? 0 : kEnabledWithHardCap, rate};
  return SetInformationJobObject(job, static_cast<JOBOBJECTINFOCLASS>(kCpuRateClass), control.data(), sizeof control);
}

}  // namespace contained
