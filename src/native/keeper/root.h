#pragma once

#include "core/containment.h"
#include "keeper/backend.h"
#include "keeper/resources.h"
#include "protocol/message.h"

namespace contained {

// Forks and execs the root with our descriptors, and leaves us in a session of our own. Returns once it has exec'd.
// `root` is set as soon as there is a child: after a SystemError it may be running, and is the caller's to end.
void spawn_root(const Request& request, const Containment& containment, const Resources& resources, Backend& backend,
                ProcessId& root);

}  // namespace contained
