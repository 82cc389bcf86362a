#include "keeper/windows/start.h"

#include "core/marker.h"
#include "os/windows/process_handle.h"
#include "os/windows/resolve.h"
#include "os/windows/sparing.h"
#include "os/windows/text.h"

namespace contained {

std::unique_ptr<JobTree> start_tree(SpawnRequest spawn, const std::vector<std::string>& flags, HANDLE harness,
                                    Ownership ownership) {
  static const ProcessId self = own_process();
  const Containment containment = parse_containment(flags, spawn.env);
  spawn.marker = create_marker(harness != nullptr ? id_of(harness) : self, containment.daemons, containment.label);
  spawn.share_terminal = containment.share_terminal;

  Request request;
  request.owner = self;
  request.marker = spawn.marker;
  request.flags = flags;
  if (containment.daemons.root_asked) request.flags.emplace_back(kRootAskedFlag);

  Job job(containment.spares_daemons());
  if (auto run = find_container_run(spawn.file, spawn.argv, containment.limits)) {
    if (!containment.spares_daemons()) {
      run->add_labels(spawn.marker, self);
      request.file = spawn.file;
      request.argv = spawn.argv;
      request.env = spawn.env;
      request.cwd = narrow(resolve_directory(widen(spawn.cwd)));
    }
    spawn.argv = run->argv;
  } else {
    ownership.limits.emplace(job.get(), containment.limits);
  }

  Handle own_harness = harness != nullptr ? copy_of(harness) : nullptr;
  Handle root = spawn_in_job(job, spawn);
  const int session = read_root_session(static_cast<int>(GetProcessId(root.get())));
  HeldTree tree{std::move(job), std::move(root), std::move(own_harness), session,
                spawn.verbatim, spawn.is_tied,   std::move(request)};
  return std::make_unique<JobTree>(std::move(tree), std::move(ownership));
}

}  // namespace contained
