#include "core/peer.h"

#include <utility>

#include "os/windows/peb.h"
#include "os/windows/pipe_probe.h"

namespace contained {
namespace {

// For all the probes together. An idle server waits in a read, so its probe takes all of this.
constexpr ULONGLONG kProbeTimeMs = 250;

PeerState to_state(PipeStatus status) {
  if (status == PipeStatus::kUnknown) return PeerState::kUnknown;
  return status == PipeStatus::kHungUp ? PeerState::kGone : PeerState::kConnected;
}

}  // namespace

std::vector<Peer> read_peers(const std::vector<Port>& ports) {
  std::vector<Peer> peers(ports.size());
  std::vector<std::pair<size_t, PipeProbe>> probes;
  for (size_t i = 0; i < ports.size(); ++i) {
    const std::optional<Handle> end =
        copy_standard_handle(ports[i].pid, ports[i].is_output() ? STD_OUTPUT_HANDLE : STD_INPUT_HANDLE);
    if (!end) continue;
    if (GetFileType(end->get()) == FILE_TYPE_PIPE) {
      probes.emplace_back(i, PipeProbe(end->get()));
    } else {
      peers[i].state = PeerState::kNotPiped;
    }
  }
  const ULONGLONG deadline = GetTickCount64() + kProbeTimeMs;
  for (const auto& [index, probe] : probes) {
    const ULONGLONG now = GetTickCount64();
    peers[index].state = to_state(probe.result(now < deadline ? static_cast<DWORD>(deadline - now) : 0));
  }
  return peers;
}

}  // namespace contained
