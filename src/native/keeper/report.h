// The messages that tell an owner how its tree ended: see protocol/message.h.
#pragma once

#include <vector>

#include "keeper/closing.h"
#include "keeper/hold.h"
#include "protocol/message.h"

namespace contained {

// `ended` and `spared`, each only if it names a process.
std::vector<Message> name_processes(Hold& hold);

Message closed_message(const Closing& closing, Hold& hold, const std::vector<Process>& survivors);

}  // namespace contained
