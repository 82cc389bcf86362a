#include "os/windows/job.h"

#include <cstddef>

#include "os/windows/process_handle.h"

namespace contained {
namespace {

Handle create_job(DWORD flags) {
  Handle job = own(CreateJobObjectW(nullptr, nullptr), "CreateJobObjectW");
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = flags;
  if (!SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits)) {
    throw_last_error("SetInformationJobObject");
  }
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

Job::Effort Job::effort() const {
  constexpr uint64_t kTicksPerMs = 10'000;
  JOBOBJECT_BASIC_AND_IO_ACCOUNTING_INFORMATION totals{};
  if (!QueryInformationJobObject(get(), JobObjectBasicAndIoAccountingInformation, &totals, sizeof totals, nullptr)) {
    return {};
  }
  const auto ticks = totals.BasicInfo.TotalUserTime.QuadPart + totals.BasicInfo.TotalKernelTime.QuadPart;
  return {static_cast<uint64_t>(ticks) / kTicksPerMs, totals.IoInfo.WriteTransferCount};
}

// A failure shows as survivors.
void Job::terminate() const { TerminateJobObject(get(), kExitTerminated); }

}  // namespace contained
