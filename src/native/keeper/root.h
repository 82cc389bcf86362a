#pragma once

#include "common/containment.h"
#include "keeper/hold.h"
#include "keeper/protocol.h"

namespace contained {

// Forks and execs the root with our descriptors, and leaves us in a session of our own. Returns once it has exec'd.
// On a SystemError the child has been reaped.
ProcessId spawn_root(const Request& request, const Containment& containment, Hold& hold);

}  // namespace contained
