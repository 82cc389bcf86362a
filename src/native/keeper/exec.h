// Turning a forked process into the program that a request names.
#pragma once

#include "protocol/message.h"

namespace contained {

// Takes on the request's folder and user. Throws SystemError.
void enter_folder_and_user(const Request& request);

void unblock_signals();

// Looks the command up as execvp would in the request's own PATH, and by the same rules with every C library. Returns
// only on failure, with errno.
int exec_command(const Request& request);

bool command_exists(const Request& request);

}  // namespace contained
