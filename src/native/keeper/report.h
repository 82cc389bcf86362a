// The messages that tell an owner how its tree ended: see protocol/message.h.
#pragma once

#include <vector>

#include "keeper/backend.h"
#include "keeper/closing.h"
#include "protocol/message.h"

namespace contained {

// `ended` and `spared`, each only if it names a process.
std::vector<Message> name_processes(Backend& backend);

Message closed_message(const Closing& closing, Backend& backend, const std::vector<Process>& survivors);

}  // namespace contained
