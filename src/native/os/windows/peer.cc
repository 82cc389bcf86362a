#include "core/peer.h"

#include <utility>

#include "os/windows/peb.h"
#include "os/windows/pipe_probe.h"

namespace contained {
namespace {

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
  for (const auto& [index, probe] : probes) peers[index].state = to_state(probe.result());
  return peers;
}

}  // namespace contained
