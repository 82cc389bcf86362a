#pragma once

#include "core/subprocess.h"
#include "protocol/message.h"

namespace contained {

// Runs the request's file, arguments and environment as our child, in a session of its own and with no input. Not for a
// keeper that has made its backend, which would take the child for a member.
SubprocessResult run_subprocess(const Request& request, int timeout_ms);

// Runs the request's program with any arguments.
inline SubprocessRunner subprocess_runner(Request request) {
  return [request = std::move(request)](const std::vector<std::string>& argv, int timeout_ms) mutable {
    request.argv = argv;
    return run_subprocess(request, timeout_ms);
  };
}

}  // namespace contained
