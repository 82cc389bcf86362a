#include "keeper/backend.h"

#include <cerrno>

#include "core/system_error.h"
#include "keeper/tracker_backend.h"

namespace contained {

std::unique_ptr<Backend> create_backend(const Containment& containment, const std::string& marker, Events& events) {
  if (containment.pid_namespace) throw SystemError("unshare", ENOTSUP, Phase::kNamespace);
  return create_tracker_backend(containment, marker, events);
}

}  // namespace contained
