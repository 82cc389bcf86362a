#include "os/posix/work.h"

#include <unistd.h>

#include <algorithm>

#include "core/clock.h"
#include "core/peer.h"

namespace contained {
namespace {

// A twentieth of a core. An idle runtime's timers take far less.
constexpr uint64_t kBusyCpuNsPerMs = 50'000;
// Event loops wake themselves by writing this much to an eventfd.
constexpr uint64_t kWakeUpBytes = 8;

bool has_written(const os::Effort& before, const os::Effort& now) {
  const uint64_t bytes = now.bytes_written - before.bytes_written;
  return bytes != kWakeUpBytes * (now.writes - before.writes) || now.bytes_to_disk != before.bytes_to_disk;
}

// Linux does not say where a write went, and counts a page for the disk only when it first becomes dirty. So a write is
// taken to be to a file if its process has ever dirtied a page, or has a file open for writing.
bool uses_files(int pid, const os::Effort& effort) {
  if (effort.bytes_to_disk > 0) return true;
  const std::vector<os::OpenStream> streams = os::read_streams(pid);
  return std::any_of(streams.begin(), streams.end(),
                     [](const os::OpenStream& open) { return open.writes && open.stream.is_regular; });
}

}  // namespace

WorkProbe::WorkProbe() {
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (const os::Stream stream = os::read_stream(getpid(), fd); stream.is_channel()) outputs_.push_back(stream);
  }
}

std::map<ProcessId, WorkProbe::Sample> WorkProbe::take_samples(const std::vector<Process>& members) const {
  std::map<ProcessId, Sample> samples;
  std::vector<Port> ports;
  std::vector<Sample*> writers;
  for (const Process& member : members) {
    Sample& sample = samples[member.id] = {os::read_effort(member.id.pid)};
    for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
      const os::Stream stream = os::read_stream(member.id.pid, fd);
      const auto is_this = [&](const os::Stream& output) { return output.same_as(stream); };
      if (std::none_of(outputs_.begin(), outputs_.end(), is_this)) continue;
      ports.push_back({member.id.pid, fd});
      writers.push_back(&sample);
    }
  }
  const std::vector<Peer> peers = read_peers(ports);
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!peers[i].backlog) continue;
    writers[i]->queued += peers[i].queued;
    writers[i]->hides_writes = writers[i]->hides_writes || !os::counts_writes_promptly(ports[i].pid, ports[i].fd);
  }
  return samples;
}

std::optional<Work> WorkProbe::look(const std::vector<Process>& members) {
  std::map<ProcessId, Sample> earlier = std::exchange(samples_, take_samples(members));
  const std::optional<int64_t> since = std::exchange(sampled_at_, now_ms());
  if (!since) return std::nullopt;

  Work work;
  const uint64_t busy_cpu_ns = kBusyCpuNsPerMs * static_cast<uint64_t>(now_ms() - *since);
  for (const Process& member : members) {
    const Sample& before = earlier[member.id];  // all zero for a new member
    const Sample& now = samples_[member.id];
    // The counts of a process that has just gone read as 0.
    if (now.effort.cpu_ns < before.effort.cpu_ns) continue;
    const bool has_run = now.effort.cpu_ns > before.effort.cpu_ns;
    const bool wrote = has_written(before.effort, now.effort);
    work.writes_files = work.writes_files || (wrote && uses_files(member.id.pid, now.effort));
    // A writer refills the queue at once, so its length alone may never be seen to change. One that is blocked in a
    // write runs only when the reader has made room.
    const bool has_moved = now.queued != before.queued || wrote || (now.hides_writes && has_run);
    const bool is_read = before.queued > 0 && now.queued > 0 && has_moved;
    work.is_read = work.is_read || is_read;
    const bool computes = member.running || now.effort.cpu_ns - before.effort.cpu_ns > busy_cpu_ns;
    if (computes || wrote || is_read) work.busy.insert(member.id.pid);
  }
  return work;
}

}  // namespace contained
