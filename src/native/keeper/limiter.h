// How a keeper holds its tree to its limits: through the kernel where it can, and otherwise by sampling.
#pragma once

#include <memory>
#include <string>

#include "core/containment.h"
#include "keeper/backend.h"

namespace contained {

class Limiter {
 public:
  Limiter() = default;
  virtual ~Limiter() = default;
  Limiter(const Limiter&) = delete;
  Limiter& operator=(const Limiter&) = delete;

  // "kernel" or "sampled".
  virtual const char* enforcement() const = 0;

  // The root's. It can differ from the owner's even for a sampler, which may have entered a scope that it cannot use.
  virtual uint64_t resource_group() const = 0;

  // Runs in the root between fork and exec, before it gives up any privilege.
  virtual void enter_root() {}

  // Called whenever the keeper wakes, until it has named a limit.
  virtual LimitHit look(Backend& backend) = 0;

  // Once the tree has closed, for the processes that it spared.
  virtual void lift() {}

  // Until look() is due without any event, or kForever.
  virtual int timeout_ms() const { return kForever; }
};

// Nothing without limits. Throws a SystemError of Phase::kLimits for one that cannot be enforced. It is made before the
// backend.
std::unique_ptr<Limiter> create_limiter(const Containment& containment, Events& events);

// Each OS implements this one. Throws SystemError where the kernel cannot do it.
std::unique_ptr<Limiter> create_kernel_limiter(const Containment& containment, Events& events);

}  // namespace contained
