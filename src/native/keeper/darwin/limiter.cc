#include "keeper/limiter.h"

#include <cerrno>

#include "core/system_error.h"

namespace contained {

std::unique_ptr<Limiter> create_kernel_limiter(const Containment& /*containment*/, Events& /*events*/) {
  throw SystemError("limiting a tree on macOS", ENOTSUP);
}

}  // namespace contained
