// Whether processes are working, from what they have done between one look and the next.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/process.h"
#include "os/posix/os.h"

namespace contained {

struct Work {
  std::set<int> busy;         // the pids of those that use the CPU, or write anything at all
  bool writes_files = false;  // as in a checkpoint
  bool is_read = false;       // their output waits for a reader, who is taking it
};

class WorkProbe {
 public:
  // Notes our stdout and stderr, which the tree shares, so make it before closing them. Only what is written to those
  // counts as output.
  WorkProbe();

  // Nothing the first time, when there is no earlier look to compare with.
  std::optional<Work> look(const std::vector<Process>& members);

 private:
  struct Sample {
    os::Effort effort;
    uint64_t queued = 0;  // in its outputs
    bool hides_writes = false;
  };

  std::map<ProcessId, Sample> take_samples(const std::vector<Process>& members) const;

  std::vector<os::Stream> outputs_;
  std::map<ProcessId, Sample> samples_;
  std::optional<int64_t> sampled_at_;
};

}  // namespace contained
