#pragma once

#include <optional>

#include "core/process.h"

namespace contained {

// The process to which our orphans go: pid 1, or on Linux the nearest subreaper. No file says who that is, so this
// orphans a short-lived probe and asks it. Nothing if it cannot fork, if the adopter is in another PID namespace, or if
// its orphans cannot be told from its own children.
std::optional<ProcessId> find_adopter();

}  // namespace contained
