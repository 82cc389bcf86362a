#include "core/windows_evidence.h"

#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "core/process.h"
#include "os/windows/nt.h"
#include "os/windows/peb.h"
#include "os/windows/pipe_probe.h"

namespace contained {
namespace {

// Linking user32 would slow every start, and keep a wrapper from hearing of a logoff.
template <typename Function>
Function* from_user32(const char* name) {
  return load_function<Function>(L"user32.dll", name);
}

struct WindowSearch {
  decltype(IsWindowVisible)* is_visible = from_user32<decltype(IsWindowVisible)>("IsWindowVisible");
  decltype(GetWindowRect)* get_bounds = from_user32<decltype(GetWindowRect)>("GetWindowRect");
  decltype(GetClassNameW)* get_class = from_user32<decltype(GetClassNameW)>("GetClassNameW");
  decltype(GetWindowThreadProcessId)* get_owner =
      from_user32<decltype(GetWindowThreadProcessId)>("GetWindowThreadProcessId");
  std::set<int> owners{};

  // Windows names a console's first program as the owner of its window.
  bool is_console(HWND window) const {
    std::array<wchar_t, 32> name{};
    get_class(window, name.data(), static_cast<int>(name.size()));
    const std::wstring_view kind = name.data();
    return kind == L"ConsoleWindowClass" || kind == L"PseudoConsoleWindow";
  }

  void add(HWND window) {
    RECT bounds{};
    DWORD pid = 0;
    if (!is_visible(window) || !get_bounds(window, &bounds) || is_console(window)) return;
    const bool has_area = bounds.right > bounds.left && bounds.bottom > bounds.top;
    if (has_area && get_owner(window, &pid) != 0) owners.insert(static_cast<int>(pid));
  }
};

BOOL CALLBACK on_window(HWND window, LPARAM search) {
  reinterpret_cast<WindowSearch*>(search)->add(window);
  return TRUE;
}

}  // namespace

std::set<int> find_window_owners() {
  WindowSearch search;
  from_user32<decltype(EnumWindows)>("EnumWindows")(on_window, reinterpret_cast<LPARAM>(&search));
  return search.owners;
}

// Windows lists no pipe by its process. So this copies each handle of the servers, and probes those that are pipes.
PipeClients find_pipe_clients(const std::set<int>& servers) {
  if (servers.empty()) return {};
  std::map<ULONG_PTR, Handle> processes;
  for (const int pid : servers) processes.emplace(pid, open_for_handles(pid));
  const std::vector<uint64_t> handles = nt::query_system(nt::kSystemHandles);
  const auto* entries = reinterpret_cast<const nt::HandleEntry*>(&handles[2]);
  std::vector<std::pair<int, PipeProbe>> probes;
  for (const nt::HandleEntry* entry = entries; entry != entries + handles[0]; ++entry) {
    const auto server = processes.find(entry->pid);
    if (server == processes.end() || !server->second) continue;
    const Handle copy = duplicate(server->second.get(), entry->handle);
    if (copy) probes.emplace_back(static_cast<int>(entry->pid), PipeProbe(copy.get()));
  }
  PipeClients clients;
  for (const auto& [server, probe] : probes) {
    const int client = probe.client();
    if (client != 0 && read_process(client)) clients[server].insert(client);
  }
  return clients;
}

}  // namespace contained
