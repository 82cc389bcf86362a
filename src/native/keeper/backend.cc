#include "keeper/backend.h"

#include <csignal>

#include "core/attempt.h"
#include "core/process_list.h"

namespace contained {

std::vector<Process> Backend::judge(const std::vector<Process>& found) {
  std::vector<Process> doomed = sparing_.judge(found);
  if (sparing_.covers_group(sparing_.rules().root.pid)) backstop_.disarm();
  return doomed;
}

void Backend::signal(int number, const Exempt& exempt) {
  send(number, [&](const std::vector<Process>& found) {
    const std::vector<Process> doomed = judge(found);
    const std::vector<Process> due = without(exempt(doomed), doomed);
    if (number == SIGTERM || number == SIGKILL) ended_.describe(ids_of(due));
    return pids_in(due);
  });
}

void Backend::kill() {
  // Only before the first pass, since the later ones may be racing a fork storm. Running short of memory or descriptors
  // here must not keep the tree alive.
  if (!has_killed_) attempt([&] { ended_.describe(ids_of(spare())); });
  kill_pass(!std::exchange(has_killed_, true));
}

}  // namespace contained
