// Ending trees that no keeper holds, on the evidence that remains. It runs in the caller, and needs no file of ours.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/containment.h"
#include "core/orphans.h"
#include "core/sparing.h"
#include "core/tracker.h"
#include "os/posix/backstop.h"

namespace contained {

struct LostTree {
  TrackerRules rules;
  std::string marker;
  SparingRules sparing;
  std::vector<ProcessId> members;  // that are proven already
  std::vector<ProcessId> others;   // left alone, with their descendants
  std::shared_ptr<Backstop> backstop;
};

// For a tree whose keeper was killed: SIGKILL at once, until no proven member is left.
ShutdownReport sweep(const LostTree& lost);

// SIGTERM first. A tree inside one of these is left to its own keeper. Without a grace it gives the default one.
std::vector<ShutdownReport> end_gracefully(const std::vector<LostTree>& trees, std::optional<int> term_grace_ms);

// Tells whether a process's stdin is what `holder` has at `fd` now. The null device never counts.
std::function<bool(int pid)> stdin_test(int holder, int fd);

// The rules of sparing for a tree that this process starts, or has a keeper start.
// `root_stdin` is the descriptor of ours that the root gets as its stdin, or -1.
SparingRules sparing_rules_for(const Containment& containment, const std::string& marker, int root_stdin,
                               ProcessId root, int owner_session);

}  // namespace contained
