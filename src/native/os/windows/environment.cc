#include "os/windows/environment.h"

#include <algorithm>

#include "os/windows/handle.h"
#include "os/windows/text.h"

namespace contained {
namespace {

// What child_process.spawn adds. Winsock, for one, fails to start without SYSTEMROOT.
constexpr const wchar_t* kRequired[] = {L"HOMEDRIVE",   L"HOMEPATH",    L"LOGONSERVER", L"PATH",
                                        L"SYSTEMDRIVE", L"SYSTEMROOT",  L"TEMP",        L"USERDOMAIN",
                                        L"USERNAME",    L"USERPROFILE", L"WINDIR"};

// A name may start with '=', as in "=C:=C:\dir".
std::wstring_view name_of(std::wstring_view pair) { return pair.substr(0, pair.find(L'=', 1)); }

bool same_name(std::wstring_view first, std::wstring_view second) {
  return compare_names(name_of(first), name_of(second)) == 0;
}

}  // namespace

Environment::Environment(const std::vector<std::string>& pairs, const std::string& marker) {
  // Of pairs with one name the first stays, so they go in by rank. As in Node, PATH outranks Path.
  for (const std::string& pair : pairs) pairs_.push_back(widen(pair));
  std::sort(pairs_.begin(), pairs_.end());
  if (!marker.empty()) pairs_.insert(pairs_.begin(), widen(marker));
  for (const wchar_t* name : kRequired) {
    const std::wstring value = own_variable(name);
    if (!value.empty()) pairs_.push_back(std::wstring(name) + L'=' + value);
  }
  std::stable_sort(pairs_.begin(), pairs_.end(), [](const std::wstring& first, const std::wstring& second) {
    return compare_names(name_of(first), name_of(second)) < 0;
  });
  pairs_.erase(std::unique(pairs_.begin(), pairs_.end(), same_name), pairs_.end());
}

std::wstring_view Environment::get(std::wstring_view name) const {
  for (const std::wstring_view pair : pairs_) {
    if (pair.size() > name.size() && same_name(pair, name)) return pair.substr(name.size() + 1);
  }
  return {};
}

std::wstring Environment::block() const {
  std::wstring block;
  for (const std::wstring& pair : pairs_) block.append(pair).push_back(L'\0');
  return block + L'\0';
}

std::vector<std::string> split_environment_block(const wchar_t* block) {
  std::vector<std::string> pairs;
  for (std::wstring_view pair = block; !pair.empty(); pair = block += pair.size() + 1) pairs.push_back(narrow(pair));
  return pairs;
}

std::vector<std::string> own_environment() {
  const auto release = [](wchar_t* block) { FreeEnvironmentStringsW(block); };
  const std::unique_ptr<wchar_t, decltype(release)> block(GetEnvironmentStringsW(), release);
  if (!block) throw_last_error("GetEnvironmentStringsW");
  return split_environment_block(block.get());
}

std::wstring own_variable(const wchar_t* name) {
  std::wstring value;
  for (DWORD length = MAX_PATH; length > value.size();) {
    value.resize(length);
    length = GetEnvironmentVariableW(name, value.data(), length);  // the size needed, if that was too little
    if (length < value.size()) value.resize(length);
  }
  return value;
}

}  // namespace contained
