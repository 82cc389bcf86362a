// Whether a job's processes are working, from what they have done between one look and the next.
#pragma once

#include <optional>
#include <vector>

#include "core/sparing.h"
#include "os/windows/job.h"

namespace contained {

struct Work {
  bool writes = false;   // to a file or to a pipe, which Windows does not count apart
  bool is_busy = false;  // they write, or use the CPU
};

class WorkProbe {
 public:
  // Nothing the first time. What the `spared` processes do does not count.
  std::optional<Work> look(const Job& job, const std::vector<Spared>& spared);

 private:
  struct Effort {
    double cpu_ms = 0;
    int64_t bytes_written = 0;
  };

  std::optional<Effort> effort_;
};

}  // namespace contained
