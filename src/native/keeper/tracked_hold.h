// Holding a tree by evidence alone: the way of macOS, and of a keeper that takes over from a killed one.
#pragma once

#include "keeper/hold.h"

namespace contained {

std::unique_ptr<Hold> create_tracked_hold(const Containment& containment, const std::string& marker, Events& events);

// For a tree whose root is not our child.
std::unique_ptr<Hold> create_sweeping_hold(const Containment& containment, const std::string& marker, ProcessId root,
                                           int owner_session, Events& events);

}  // namespace contained
