// The programs that we recognise by their names and arguments. A name alone never makes a process a member of a tree.
#pragma once

#include <string>
#include <vector>

#include "core/process.h"

namespace contained {

// Whether it holds a user's work while nobody is connected, as a tmux server does. `listens` says whether it has a
// listening socket.
bool holds_users_work(const Process& process, bool listens);

// Whether its executable, or the script that it interprets, has one of these names.
bool is_named(const Process& process, const std::vector<std::string>& names);

// Whether it is a browser that a program drives, or a child process of any browser.
bool is_automated_browser(const Process& process);

// The pid of the tmux or screen server in whose pane a process with this environment started, or 0.
int multiplexer_in(const std::vector<std::string>& environment);

// Whether it is pid 1, or a program that is known to adopt orphans.
bool is_init(const Process& process);

}  // namespace contained
