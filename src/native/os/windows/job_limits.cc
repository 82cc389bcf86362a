#include "os/windows/job_limits.h"

#include <algorithm>

namespace contained {
namespace {

[[noreturn]] void refuse(const char* call) {
  const auto code = static_cast<int>(GetLastError());
  throw SystemError(call, code, Phase::kLimits);
}

template <typename Information>
void set(HANDLE job, JOBOBJECTINFOCLASS kind, Information information, const char* call) {
  if (!SetInformationJobObject(job, kind, &information, sizeof information)) refuse(call);
}

template <typename Information>
Information query(HANDLE job, JOBOBJECTINFOCLASS kind) {
  Information information{};
  if (!QueryInformationJobObject(job, kind, &information, sizeof information, nullptr)) {
    throw_last_error("QueryInformationJobObject");
  }
  return information;
}

void limit_cpu(HANDLE job, uint64_t percent) {
  const uint64_t rate = percent * 100 / std::max<DWORD>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
  if (!set_cpu_rate(job, static_cast<DWORD>(std::clamp<uint64_t>(rate, 1, 10'000)))) refuse("setting a job's CPU rate");
}

}  // namespace

JobLimits::JobLimits(HANDLE job, const Limits& limits) : job_(job), limits_(limits) {
  if (limits.cpu_percent > 0) limit_cpu(job, limits.cpu_percent);
  if (limits.memory_bytes == 0 && limits.tasks == 0) return;
  auto caps = query<JOBOBJECT_EXTENDED_LIMIT_INFORMATION>(job, JobObjectExtendedLimitInformation);
  caps.BasicLimitInformation.LimitFlags |= (limits.memory_bytes > 0 ? JOB_OBJECT_LIMIT_JOB_MEMORY : 0) |
                                           (limits.tasks > 0 ? JOB_OBJECT_LIMIT_ACTIVE_PROCESS : 0);
  caps.BasicLimitInformation.ActiveProcessLimit = static_cast<DWORD>(limits.tasks);
  caps.JobMemoryLimit = limits.memory_bytes;
  set(job, JobObjectExtendedLimitInformation, caps, "setting a job's limits");
  port_ = own(CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 0), "CreateIoCompletionPort");
  set(job, JobObjectAssociateCompletionPortInformation, JOBOBJECT_ASSOCIATE_COMPLETION_PORT{nullptr, port_.get()},
      "watching a job's limits");
}

bool JobLimits::is_near_memory_limit() const {
  const auto usage = query<JOBOBJECT_EXTENDED_LIMIT_INFORMATION>(job_, JobObjectExtendedLimitInformation);
  return limits_.memory_bytes > 0 && usage.PeakJobMemoryUsed >= limits_.memory_bytes / 10 * 9;
}

bool JobLimits::is_at_task_limit() const {
  const auto usage = query<JOBOBJECT_BASIC_ACCOUNTING_INFORMATION>(job_, JobObjectBasicAccountingInformation);
  return limits_.tasks > 0 && usage.ActiveProcesses >= limits_.tasks;
}

// The port also hears of the limits of jobs inside ours, and no message says whose it is.
LimitHit JobLimits::look() const {
  DWORD message = 0;
  ULONG_PTR key = 0;
  OVERLAPPED* subject = nullptr;
  while (port_ && GetQueuedCompletionStatus(port_.get(), &message, &key, &subject, 0)) {
    if (message == JOB_OBJECT_MSG_JOB_MEMORY_LIMIT && is_near_memory_limit()) return kMemoryLimit;
    if (message == JOB_OBJECT_MSG_ACTIVE_PROCESS_LIMIT && is_at_task_limit()) return kTaskLimit;
  }
  return {};
}

}  // namespace contained
