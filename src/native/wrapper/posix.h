#pragma once

#include "core/containment.h"

namespace contained {

// The wrapper. Clients SIGKILL the command that they started, so this process only holds the lifeline of a keeper
// behind it, passes signals on, and ends as the root did.
int run_wrapper(const WrapperArguments& arguments);

}  // namespace contained
