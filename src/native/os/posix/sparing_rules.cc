#include "os/posix/sparing_rules.h"

#include <unistd.h>

#include "core/marker.h"
#include "core/sockets.h"
#include "os/posix/os.h"

namespace contained {

uint64_t read_stdin_id(int pid) { return os::read_stream(pid, STDIN_FILENO).shared_id(); }

SparingRules sparing_rules_for(const Containment& containment, const std::string& marker, int root_stdin,
                               ProcessId root, int owner_session) {
  return {containment.daemons, owner_in(marker), root, containment.share_terminal ? owner_session : root.pid,
          os::read_stream(getpid(), root_stdin).shared_id()};
}

}  // namespace contained
