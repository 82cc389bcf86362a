#include "os/windows/work.h"

#include <utility>

#include "os/windows/process_handle.h"

namespace contained {
namespace {

// Windows counts CPU time in ticks of 16 ms, of which an idle process gets one now and then.
constexpr double kBusyCpuMs = 20;

}  // namespace

// The job's totals include the processes that came and went between two looks.
std::optional<Work> WorkProbe::look(const Job& job, const std::vector<Spared>& spared) {
  JOBOBJECT_BASIC_AND_IO_ACCOUNTING_INFORMATION totals{};
  QueryInformationJobObject(job.get(), JobObjectBasicAndIoAccountingInformation, &totals, sizeof totals, nullptr);
  const auto ticks = totals.BasicInfo.TotalUserTime.QuadPart + totals.BasicInfo.TotalKernelTime.QuadPart;
  Effort now{static_cast<double>(ticks) / kTicksPerMs, static_cast<int64_t>(totals.IoInfo.WriteTransferCount)};
  for (const Spared& one : spared) {
    const Handle process = open_process(one.process.id);
    IO_COUNTERS counters{};
    if (!process || !GetProcessIoCounters(process.get(), &counters)) continue;
    now.cpu_ms -= read_process(one.process.id.pid).value_or(Process{}).cpu_ms;
    now.bytes_written -= static_cast<int64_t>(counters.WriteTransferCount);
  }
  const std::optional<Effort> before = std::exchange(effort_, now);
  if (!before) return std::nullopt;
  const bool writes = now.bytes_written > before->bytes_written;
  return Work{writes, writes || now.cpu_ms > before->cpu_ms + kBusyCpuMs};
}

}  // namespace contained
