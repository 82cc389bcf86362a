// When a root exits, its last output may still be inside a filter such as `| tee`, which SIGTERM would lose.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "core/process.h"
#include "os/posix/os.h"

namespace contained {

struct Flow {
  // Whether some member reads a pipe from inside the tree, and so has an end of input to act on.
  bool has_readers = false;
  // The pids of the readers whose own output still leads somewhere, and of their descendants.
  std::set<int> filters;
  // The far ends of those readers' inputs.
  std::set<uint64_t> feeds;
  // Whether a filter works, has written since the last look, has input left, or waits for its output to be read.
  bool in_transit = false;
};

class Drain {
 public:
  // Notes our stdin, which the tree shares, so make it before closing that descriptor.
  Drain();

  Flow look(const std::vector<Process>& members);

 private:
  std::optional<int> find_input(int pid) const;
  bool has_worked(const Process& filter);

  os::Stream stdin_;
  std::map<ProcessId, int> inputs_;  // kept, since a filter may close its input long before it has done
  std::map<ProcessId, uint64_t> written_;
};

}  // namespace contained
