#include "keeper/backend.h"

#include <cerrno>

#include "core/system_error.h"
#include "keeper/limiter.h"

namespace contained {

std::unique_ptr<Backend> create_backend(const Containment& containment, const std::string& marker, Events& events) {
  if (containment.pid_namespace) throw SystemError("unshare", ENOTSUP, Phase::kNamespace);
  return create_tracker_backend(containment, marker, events);
}

std::unique_ptr<Limiter> create_kernel_limiter(const Containment& /*containment*/, Events& /*events*/) {
  throw SystemError("limiting a tree on macOS", ENOTSUP);
}

}  // namespace contained
