#include "os/posix/drain.h"

#include <unistd.h>

#include <algorithm>

#include "core/peer.h"
#include "core/process_list.h"

namespace contained {
namespace {

constexpr size_t kPortsPerReader = 3;

// What comes back to this process, which for the guard is the server that is ending, leads nowhere.
bool is_dead_end(const Peer& output, const std::vector<os::OpenStream>& own) {
  return output.state == PeerState::kGone || std::any_of(own.begin(), own.end(), [&](const os::OpenStream& open) {
           return open.reads && open.stream.is_channel() && open.stream.id == output.other_end;
         });
}

// `tail` closes its input before its last write, which a slow reader may then hold up. Jobs that close their stdin to
// run in the background do not count if they write to a file.
bool has_finished_reading(const std::vector<os::OpenStream>& streams) {
  const auto is_stdin = [](const os::OpenStream& open) { return open.fd == STDIN_FILENO; };
  const auto is_piped_stdout = [](const os::OpenStream& open) {
    return open.fd == STDOUT_FILENO && open.stream.is_channel();
  };
  return std::none_of(streams.begin(), streams.end(), is_stdin) &&
         std::any_of(streams.begin(), streams.end(), is_piped_stdout);
}

}  // namespace

Drain::Drain() : stdin_(os::read_stream(getpid(), STDIN_FILENO)) {}

// Beyond stdin only a FIFO counts, as in `sort fifo`. Runtimes and worker pools hold unnamed pipes of their own there.
std::optional<int> Drain::find_input(int pid) const {
  const os::Stream input = os::read_stream(pid, STDIN_FILENO);
  if (input.is_channel() && !input.same_as(stdin_)) return STDIN_FILENO;
  const std::vector<os::OpenStream> streams = os::read_streams(pid);
  for (const os::OpenStream& open : streams) {
    if (open.stream.kind != os::Stream::Kind::kFifo || open.stream.same_as(stdin_)) continue;
    const auto writes_it = [&](const os::OpenStream& other) {
      return other.writes && other.stream.same_as(open.stream);
    };
    if (std::none_of(streams.begin(), streams.end(), writes_it)) return open.fd;
  }
  if (has_finished_reading(streams)) return STDIN_FILENO;
  return std::nullopt;
}

bool Drain::has_worked(const Process& filter) {
  const uint64_t written = os::read_effort(filter.id.pid).bytes_written;
  uint64_t& before = written_.try_emplace(filter.id, written).first->second;
  return std::exchange(before, written) != written || filter.running;
}

Flow Drain::look(const std::vector<Process>& members) {
  std::vector<Port> ports;
  std::map<ProcessId, int> inputs;
  for (const Process& member : members) {
    const int pid = member.id.pid;
    const auto known = inputs_.find(member.id);
    const auto input = known == inputs_.end() ? find_input(pid) : known->second;
    if (!input) continue;
    inputs[member.id] = *input;
    ports.insert(ports.end(), {{pid, *input}, {pid, STDOUT_FILENO}, {pid, STDERR_FILENO}});
  }
  inputs_ = std::move(inputs);

  Flow flow;
  flow.has_readers = !ports.empty();
  if (!flow.has_readers) return flow;
  const std::vector<Peer> peers = read_peers(ports);
  const std::vector<os::OpenStream> own = os::read_streams(getpid());
  std::set<int> writers;
  for (size_t i = 0; i < ports.size(); i += kPortsPerReader) {
    const int pid = ports[i].pid;
    const Peer& input = peers[i];
    const Peer& output = peers[i + 1];
    if (is_dead_end(output, own)) continue;
    flow.filters.insert(pid);
    flow.feeds.insert(input.other_end);
    flow.in_transit = flow.in_transit || input.backlog;
    // What writes to the null device is more often a helper than a filter, and a helper may stay busy for ever.
    const os::Stream outlet = os::read_stream(pid, STDOUT_FILENO);
    if (outlet.is_null) continue;
    writers.insert(pid);
    const bool may_be_held_up = outlet.kind == os::Stream::Kind::kSocket && output.state == PeerState::kUnknown;
    flow.in_transit = flow.in_transit || may_be_held_up || output.backlog || peers[i + 2].backlog;
  }
  flow.filters = with_descendants(std::move(flow.filters), members);
  for (const Process& writer : only(with_descendants(std::move(writers), members), members)) {
    flow.in_transit = has_worked(writer) || flow.in_transit;
  }
  return flow;
}

}  // namespace contained
