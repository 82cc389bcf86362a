// Limits on a job. Windows refuses the allocation or the process that would pass one, and says so through a port.
#pragma once

#include "core/containment.h"
#include "os/windows/job.h"

namespace contained {

class JobLimits {
 public:
  // For a job that is still empty, and outlasts this. Throws a SystemError of Phase::kLimits.
  JobLimits(HANDLE job, const Limits& limits);

  // Whether look() has anything to find. No wait can include a port, so it is polled.
  bool is_watched() const { return port_ != nullptr; }

  LimitHit look() const;

 private:
  bool is_near_memory_limit() const;
  bool is_at_task_limit() const;

  HANDLE job_;
  Limits limits_;
  Handle port_;
};

}  // namespace contained
