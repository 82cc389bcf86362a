// The executable on Windows, with the same four commands as in main.cc. Most of this file is `run`, the wrapper.
#include <cstdio>
#include <utility>

#include "core/containment.h"
#include "core/roles.h"
#include "core/version.h"
#include "keeper/watcher.h"
#include "keeper/windows/keeper.h"
#include "keeper/windows/start.h"
#include "os/windows/command_line.h"
#include "os/windows/descriptors.h"
#include "os/windows/environment.h"
#include "os/windows/harness.h"
#include "os/windows/pipe.h"
#include "os/windows/process_handle.h"
#include "os/windows/shared_output.h"
#include "os/windows/text.h"
#include "wrapper/start_report.h"
#include "wrapper/windows_relay.h"

namespace contained {
namespace {

// What the console's control handler needs. It runs on a thread of its own.
HANDLE interrupted = nullptr;
bool ignores_ctrl_c = false;

BOOL WINAPI on_console_event(DWORD event) {
  // Only what runs under a service gets this, for any user's logoff. The default handler lets it carry on.
  if (event == CTRL_LOGOFF_EVENT) return FALSE;
  if (event == CTRL_C_EVENT && ignores_ctrl_c) return TRUE;
  SetEvent(interrupted);
  // For the events after these two, Windows ends us as soon as we return. Staying gives the shutdown a few seconds.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

void say(const std::string& message) {
  const std::string line = "spawn-contained: " + message + '\n';
  const std::wstring wide = widen(line);
  DWORD written = 0;
  if (!WriteConsoleW(GetStdHandle(STD_ERROR_HANDLE), wide.data(), static_cast<DWORD>(wide.size()), &written, nullptr)) {
    std::fputs(line.c_str(), stderr);
  }
}

int fail(int exit_code, const std::string& message) {
  say(message);
  return exit_code;
}

std::string describe(const SystemError& error) {
  std::wstring text(512, L'\0');
  text.resize(FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
                             nullptr, error.code(), 0, text.data(), static_cast<DWORD>(text.size()), nullptr));
  text.erase(text.find_last_not_of(L". \r\n") + 1);
  return narrow(text) + " (" + error.call() + ", error " + std::to_string(error.code()) + ')';
}

int exit_code_of(const JobTree& tree) {
  const auto code = static_cast<int>(tree.root_exit_code().value_or(kExitTerminated));
  if (!tree.limit_hit().empty()) return fail(code, explain_limit_hit(tree.limit_hit()));
  const std::string cleanup_error = tree.cleanup_error();
  return cleanup_error.empty() ? code : fail(code, kContainerLeft + cleanup_error);
}

// False if nobody asked for a report.
bool report_start(HANDLE caller, const std::string& report) { return caller != nullptr && write_all(caller, report); }

int fail_to_run(const SpawnRequest& request, const SystemError& error) {
  if (error.phase() == Phase::kLimits) return fail(kExitWrapperFailed, kLimitRefused + describe(error));
  const bool missing = error.code() == ERROR_FILE_NOT_FOUND || error.code() == ERROR_PATH_NOT_FOUND;
  const std::string cause =
      missing ? "command not found (ENOENT). " + explain_missing_command(request.file, request.env, error.call())
              : describe(error);
  return fail(missing ? kExitNotFound : kExitCannotRun, "cannot run " + printable(request.file) + ": " + cause);
}

// Each of `reasons` asks for the end.
int run_command(const WrapperArguments& arguments, bool is_fed, HANDLE harness, const std::vector<HANDLE>& reasons) {
  auto hold = std::make_shared<KeeperHold>(own_executable());
  hold->start_keeper_early();

  SpawnRequest request;
  request.file = arguments.command.front();
  request.argv = arguments.argv();
  request.verbatim = arguments.options.verbatim;
  request.is_tied = !arguments.is_server(is_fed);
  request.env = own_environment();
  request.descriptors = own_descriptors();
  const int report_fd = arguments.options.report_fd;
  HANDLE caller = report_fd == -1 ? nullptr : std::exchange(request.descriptors.at(report_fd), nullptr);
  if (caller == nullptr) request.warn = say;
  SharedOutput output(request.descriptors[1]);
  std::unique_ptr<JobTree> tree;
  try {
    tree = start_tree(request, arguments.keeper_flags(is_fed), harness,
                      {std::move(hold), [&] { return output.is_held_up(); }, {}});
  } catch (const RefusedCommand& refusal) {
    if (report_start(caller, to_start_report({"refused", refusal.code(), refusal.what()}))) return kExitCannotRun;
    return fail(kExitCannotRun, refusal.what());
  } catch (const SystemError& error) {
    const Phase phase = error.phase() == Phase::kLimits ? Phase::kLimits : Phase::kCommand;
    if (report_start(caller, to_start_report(SystemError(error.call(), error.code(), phase)))) return kExitCannotRun;
    return fail_to_run(request, error);
  }
  tree->share_with_keeper();
  const Message started{"started", std::to_string(GetProcessId(tree->root()))};
  report_start(caller, to_start_report(with_processes(started, {await_keeper().value_or(ProcessId{})})));

  std::vector<Trigger> triggers;
  triggers.reserve(reasons.size());
  for (HANDLE reason : reasons) {
    triggers.push_back({reason, [&, reason] { reason == harness ? tree->on_harness_gone() : tree->close(); }});
  }
  // A command that is no server returns when its root exits, and the keeper stays with its jobs.
  supervise(*tree, triggers, [&] { return !tree->containment().is_server && tree->leave_jobs_to_keeper(); });
  return exit_code_of(*tree);
}

int run(const WrapperArguments& arguments) {
  if (arguments.containment.pid_namespace) return fail(kExitWrapperFailed, "--isolation=namespace needs Linux");

  interrupted = create_event().release();
  const bool is_fed = GetFileType(GetStdHandle(STD_INPUT_HANDLE)) == FILE_TYPE_PIPE;
  // A root that shares the terminal has its own Ctrl+C. Where a program feeds us, it was meant for that program.
  ignores_ctrl_c = arguments.containment.share_terminal || is_fed;
  SetConsoleCtrlHandler(on_console_event, TRUE);
  const HarnessWatch watch(!arguments.options.ignores_stdin_end, arguments.options.harness);
  std::vector<HANDLE> reasons = watch.handles();
  reasons.push_back(interrupted);
  if (arguments.sleep.needs_relay() && is_fed) {
    WindowsRelayRunner runner(arguments.containment.share_terminal, watch.harness(), reasons);
    if (const auto status = run_relays(arguments, own_environment(), runner)) return status->code;
  }
  const int exit_code = run_command(arguments, is_fed, watch.harness(), reasons);
  // Without our last word, the keeper would take us for killed.
  await_keeper();
  return exit_code;
}

int run_command_line(const std::vector<std::string>& words) {
  constexpr const char* kUsage = "usage: run [options] [--] command [args...]";
  if (words.size() < 2) return fail(kExitWrapperFailed, kUsage);
  const std::vector<std::string> rest(words.begin() + 2, words.end());
  if (words[1] == kRunCommand) {
    DWORD mode = 0;
    const bool is_at_terminal = GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode) != 0;
    return run(parse_wrapper_arguments(rest, is_at_terminal));
  }
  if (words[1] == kEndContainersCommand && !rest.empty()) {
    Request engine;
    engine.file = rest.front();
    engine.env = own_environment();
    return end_containers(rest, subprocess_runner(engine));
  }
  if (words[1] == kWatchCommand) {
    watch_daemons(to_watch_order(rest));
  } else if (words[1] == kKeepCommand && rest == Message{std::to_string(kVersion)}) {
    run_keeper();
  } else {
    return fail(kExitWrapperFailed, kUsage);
  }
  return 0;
}

}  // namespace
}  // namespace contained

int main() {
  using namespace contained;
  try {
    // main's own arguments are in the ANSI code page, which loses characters.
    return run_command_line(split_command_line(GetCommandLineW()));
  } catch (const SystemError& error) {
    return fail(kExitWrapperFailed, describe(error));
  } catch (const std::exception& error) {
    return fail(kExitWrapperFailed, error.what());
  }
}
