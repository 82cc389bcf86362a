// Finds the file that a command names.
#pragma once

#include <string>
#include <string_view>

#include "os/windows/environment.h"

namespace contained {

// The absolute form of a root's working directory; our own if `cwd` is empty. Throws SystemError.
std::wstring resolve_directory(const std::wstring& cwd);

// The absolute path of the program. A bare name is looked up in the root's PATH, never in the working directory, and
// PATHEXT supplies the extension. Throws SystemError.
std::wstring resolve_program(const std::wstring& name, const std::wstring& directory, const Environment& environment);

// Whether CreateProcessW would hand this file to cmd.exe.
bool is_batch_file(std::wstring_view path);

// For cmd.exe, which takes no \\?\ before a path. Unchanged if the path would mean another file without that.
std::wstring without_verbatim_prefix(const std::wstring& path);

}  // namespace contained
