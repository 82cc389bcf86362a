// Getting a cgroup that an ordinary user may divide and limit. Only systemd can hand one out.
#pragma once

#include <string>

namespace contained {

// Has systemd move this process into a new scope, which goes when its last process does. Returns the folder of its
// cgroup. Throws SystemError.
std::string enter_new_scope();

}  // namespace contained
