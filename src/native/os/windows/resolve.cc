#include "os/windows/resolve.h"

#include <algorithm>
#include <cwctype>
#include <vector>

#include "os/windows/handle.h"
#include "os/windows/text.h"

namespace contained {
namespace {

constexpr size_t kLongestPath = 32767;

// Windows drops dots and spaces from the end of a name, so "x.cmd. ." is a batch file too.
bool has_extension(std::wstring_view path, std::wstring_view extension) {
  path = path.substr(0, path.find_last_not_of(L". ") + 1);
  return path.size() >= extension.size() && compare_names(path.substr(path.size() - extension.size()), extension) == 0;
}

// The other kinds in PATHEXT, such as .js and .vbs, run only through a file association.
bool is_runnable(std::wstring_view path) {
  return has_extension(path, L".exe") || has_extension(path, L".com") || is_batch_file(path);
}

// Splits at semicolons outside quotes, and drops the quotes and the empty entries.
std::vector<std::wstring> split_list(std::wstring_view list) {
  std::vector<std::wstring> entries(1);
  bool quoted = false;
  for (const wchar_t letter : list) {
    if (letter == L'"') {
      quoted = !quoted;
    } else if (letter != L';' || quoted) {
      entries.back() += letter;
    } else if (!entries.back().empty()) {
      entries.emplace_back();
    }
  }
  if (entries.back().empty()) entries.pop_back();
  return entries;
}

// Empty if Windows rejects the path.
std::wstring full_path(const std::wstring& path) {
  std::wstring result(GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
  const DWORD length = GetFullPathNameW(path.c_str(), static_cast<DWORD>(result.size()), result.data(), nullptr);
  result.resize(length < result.size() ? length : 0);
  return result;
}

bool is_separator(wchar_t letter) { return letter == L'\\' || letter == L'/'; }
bool has_drive(std::wstring_view path) { return path.size() >= 2 && path[1] == L':'; }

// `path` as a process whose working directory is `directory` would take it.
std::wstring join(const std::wstring& directory, const std::wstring& path) {
  if (is_separator(path[0])) {
    const bool lacks_drive = !is_separator(path[1]) && has_drive(directory);
    return lacks_drive ? directory.substr(0, 2) + path : path;
  }
  const std::wstring prefix = is_separator(directory.back()) ? directory : directory + L'\\';
  if (!has_drive(path)) return prefix + path;
  const bool relative = !is_separator(path[2]) && compare_names(path.substr(0, 2), directory.substr(0, 2)) == 0;
  return relative ? prefix + path.substr(2) : path;
}

bool is_file(const std::wstring& path) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0;
}

// What to append to the name, in order. A name without an extension is never tried as it is: beside npx.cmd lies npx,
// a script for sh.
std::vector<std::wstring> suffixes_for(const std::wstring& name, const Environment& environment) {
  std::vector<std::wstring> suffixes;
  if (is_runnable(name)) suffixes.emplace_back();
  std::wstring list(environment.get(L"PATHEXT"));
  if (list.empty()) list = own_variable(L"PATHEXT");
  if (list.empty()) list = L".com;.exe;.bat;.cmd";
  // child_process.spawn finds the last two whatever PATHEXT says.
  for (std::wstring& extension : split_list(list + L";.com;.exe")) {
    for (wchar_t& letter : extension) letter = static_cast<wchar_t>(std::towlower(letter));
    const bool is_new = std::find(suffixes.begin(), suffixes.end(), extension) == suffixes.end();
    if (is_new && is_runnable(extension)) suffixes.push_back(std::move(extension));
  }
  const size_t last = name.find_last_of(L".\\/:");
  if (last != std::wstring::npos && name[last] == L'.' && !is_runnable(name)) suffixes.emplace_back();
  return suffixes;
}

}  // namespace

bool is_batch_file(std::wstring_view path) { return has_extension(path, L".cmd") || has_extension(path, L".bat"); }

std::wstring without_verbatim_prefix(const std::wstring& path) {
  if (path.compare(0, 4, LR"(\\?\)") != 0) return path;
  const bool is_share = compare_names(path.substr(4, 4), LR"(UNC\)") == 0;
  const std::wstring plain = is_share ? LR"(\\)" + path.substr(8) : path.substr(4);
  return full_path(plain) == plain ? plain : path;
}

std::wstring resolve_directory(const std::wstring& cwd) {
  std::wstring directory = full_path(cwd.empty() ? L"." : cwd);
  if (directory.empty()) throw SystemError("GetFullPathNameW", ERROR_PATH_NOT_FOUND);
  if (directory.size() < MAX_PATH - 1) return directory;
  // No process can start in a longer one, but its 8.3 form may fit.
  std::wstring shorter(kLongestPath, L'\0');
  const DWORD length = GetShortPathNameW(directory.c_str(), shorter.data(), kLongestPath);
  return length > 0 && length < kLongestPath ? shorter.substr(0, length) : directory;
}

std::wstring resolve_program(const std::wstring& name, const std::wstring& directory, const Environment& environment) {
  std::vector<std::wstring> stems;
  if (name.find_first_of(L"\\/:") != std::wstring::npos) {
    stems.push_back(join(directory, name));
  } else if (!name.empty()) {
    for (const std::wstring& entry : split_list(environment.get(L"PATH"))) {
      stems.push_back(join(join(directory, entry), name));
    }
  }
  const std::vector<std::wstring> suffixes = suffixes_for(name, environment);
  for (const std::wstring& stem : stems) {
    for (const std::wstring& suffix : suffixes) {
      std::wstring path = full_path(stem + suffix);
      if (is_file(path)) return path;
    }
  }
  throw SystemError("GetFileAttributesW", ERROR_FILE_NOT_FOUND);
}

}  // namespace contained
