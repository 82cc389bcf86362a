// The guard's view of a system: the harness above this process, and the descendants below it.
#pragma once

#include <memory>

#include "core/shutdown.h"
#include "core/sparing.h"
#include "guard/guard.h"

namespace contained {

// 0 where there is no SIGTERM.
extern const int kTermGraceMs;

// The leftovers that it ends are the descendants. Filters are left out until release_filters().
class GuardPlatform : public Leftovers {
 public:
  // For the guard's thread. False if there is nothing to watch.
  virtual bool wait_for_harness_to_go() = 0;

  // A server that exits on EOF can ask this before that thread has woken.
  virtual bool harness_has_gone() = 0;

  // Whether a keeper above is ending us and our descendants, so that a second shutdown would only cut its graces short.
  virtual bool tree_is_closing() { return false; }

  // Ends the input of the filters that pass on this process's output. False if there are none.
  virtual bool release_filters() { return false; }
  virtual bool has_filters() const { return false; }

  // Whether this process, or a descendant, has written files or passed output to a reader since the last call.
  virtual bool is_server_finishing() { return false; }

  virtual const Sparing& sparing() const = 0;
};

std::unique_ptr<GuardPlatform> create_guard_platform(const GuardOptions& options);

// At once, whatever the other threads are doing.
void end_own_process(int exit_code);

}  // namespace contained
