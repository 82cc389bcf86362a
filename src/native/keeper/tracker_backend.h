// Holding a tree by evidence alone: the way of macOS.
#pragma once

#include "keeper/backend.h"

namespace contained {

std::unique_ptr<Backend> create_tracker_backend(const Containment& containment, const std::string& marker,
                                                Events& events);

}  // namespace contained
