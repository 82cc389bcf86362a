// The rules of sparing for a tree that this process starts, or has a keeper start.
#pragma once

#include <string>

#include "core/containment.h"
#include "core/sparing.h"

namespace contained {

// `root_stdin` is the descriptor of ours that the root gets as its stdin, or -1.
SparingRules sparing_rules_for(const Containment& containment, const std::string& marker, int root_stdin,
                               ProcessId root, int owner_session);

}  // namespace contained
