// What a keeper answers for besides processes: its tree's limits, and its container. Most trees have neither.
#pragma once

#include <memory>
#include <optional>

#include "keeper/cleanup_process.h"
#include "keeper/limiter.h"

namespace contained {

struct Resources {
  // Must be made before the backend. It amends the request's command and marker. Throws SystemError.
  Resources(Request& request, const Containment& containment, Events& events);

  // The limit that the tree or its container has passed, if any.
  LimitHit find_limit_hit(Backend& backend) const;

  TreeSetup setup;
  std::optional<CleanupProcess> cleanup;  // until the container has been dealt with
  std::unique_ptr<Limiter> limiter;
};

}  // namespace contained
