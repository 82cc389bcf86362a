// `spawn-contained-keeper.exe run [flags] -- command args...`. It holds the job's only handle, so whatever kills it
// ends the tree. Windows needs no keeper behind it.
#include <cstdio>
#include <utility>

#include "core/containment.h"
#include "core/marker.h"
#include "core/roles.h"
#include "os/windows/command_line.h"
#include "os/windows/descriptors.h"
#include "os/windows/environment.h"
#include "os/windows/harness.h"
#include "os/windows/job_tree.h"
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

int fail(int exit_code, const std::string& message) {
  const std::string line = "spawn-contained: " + message + '\n';
  const std::wstring wide = widen(line);
  DWORD written = 0;
  if (!WriteConsoleW(GetStdHandle(STD_ERROR_HANDLE), wide.data(), static_cast<DWORD>(wide.size()), &written, nullptr)) {
    std::fputs(line.c_str(), stderr);
  }
  return exit_code;
}

std::string describe(const SystemError& error) {
  std::wstring text(512, L'\0');
  text.resize(FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
                             nullptr, error.code(), 0, text.data(), static_cast<DWORD>(text.size()), nullptr));
  text.erase(text.find_last_not_of(L". \r\n") + 1);
  return narrow(text) + " (" + error.call() + ", error " + std::to_string(error.code()) + ')';
}

// Runs the shutdown from the moment one of `reasons` is signalled or the root exits. It returns as soon as only kept
// jobs are left, if `hand_over` can leave those to the harness.
int supervise(JobTree& tree, std::vector<HANDLE> reasons, const std::function<bool()>& hand_over) {
  while (const std::optional<Wait> wait = tree.step()) {
    if (tree.is_keeping() && hand_over()) break;
    std::vector<HANDLE> handles = reasons;
    handles.push_back(wait->handle);
    const DWORD woken =
        WaitForMultipleObjects(static_cast<DWORD>(handles.size()), handles.data(), FALSE, wait->timeout_ms);
    if (woken == WAIT_FAILED) throw_last_error("WaitForMultipleObjects");
    if (woken - WAIT_OBJECT_0 < reasons.size()) {
      tree.close();
      reasons.clear();
    }
  }
  const auto code = static_cast<int>(tree.root_exit_code().value_or(kExitTerminated));
  if (!tree.limit_hit().empty()) return fail(code, explain_limit_hit(tree.limit_hit()));
  const std::string cleanup_error = tree.cleanup_error();
  return cleanup_error.empty() ? code : fail(code, kContainerLeft + cleanup_error);
}

// False if nobody asked for a report.
bool report_start(HANDLE caller, const std::string& report) {
  DWORD written = 0;
  return caller != nullptr && WriteFile(caller, report.data(), static_cast<DWORD>(report.size()), &written, nullptr);
}

int run(const WrapperArguments& arguments) {
  Containment containment = arguments.containment;
  if (containment.pid_namespace) return fail(kExitWrapperFailed, "--isolation=namespace needs Linux");

  interrupted = create_event().release();
  const bool is_fed = GetFileType(GetStdHandle(STD_INPUT_HANDLE)) == FILE_TYPE_PIPE;
  containment.is_server = is_fed && !arguments.options.ignores_stdin_end;
  // A root that shares the terminal has its own Ctrl+C. Where a program feeds us, it was meant for that program.
  ignores_ctrl_c = containment.share_terminal || is_fed;
  SetConsoleCtrlHandler(on_console_event, TRUE);
  const HarnessWatch watch(!arguments.options.ignores_stdin_end, arguments.options.harness);
  std::vector<HANDLE> reasons = watch.handles();
  reasons.push_back(interrupted);
  if (arguments.sleep.needs_relay() && is_fed) {
    WindowsRelayRunner runner(containment, reasons);
    if (const auto status = run_relays(arguments, own_environment(), runner)) return status->code;
  }

  SpawnRequest request;
  request.file = arguments.command.front();
  request.argv = arguments.argv();
  request.verbatim = arguments.options.verbatim;
  request.env = own_environment();
  request.marker = create_marker(own_process(), containment.daemons, containment.label);
  request.descriptors = own_descriptors();
  const int report_fd = arguments.options.report_fd;
  HANDLE caller = report_fd == -1 ? nullptr : std::exchange(request.descriptors.at(report_fd), nullptr);
  request.share_terminal = containment.share_terminal;
  SharedOutput output(request.descriptors[1]);
  std::optional<JobTree> tree;
  try {
    tree.emplace(request, containment, [&output] { return output.is_held_up(); });
  } catch (const RefusedCommand& refusal) {
    if (report_start(caller, to_start_report({"refused", refusal.code(), refusal.what()}))) return kExitCannotRun;
    return fail(kExitCannotRun, refusal.what());
  } catch (const SystemError& error) {
    const Phase phase = error.phase() == Phase::kLimits ? Phase::kLimits : Phase::kCommand;
    if (report_start(caller, to_start_report(SystemError(error.call(), error.code(), phase)))) return kExitCannotRun;
    if (error.phase() == Phase::kLimits) return fail(kExitWrapperFailed, kLimitRefused + describe(error));
    const bool missing = error.code() == ERROR_FILE_NOT_FOUND || error.code() == ERROR_PATH_NOT_FOUND;
    const std::string cause =
        missing ? "command not found (ENOENT). " + explain_missing_command(request.file, request.env, error.call())
                : describe(error);
    return fail(missing ? kExitNotFound : kExitCannotRun, "cannot run " + printable(request.file) + ": " + cause);
  }
  // A handle in the harness keeps the job until that is closed, or the harness ends.
  HANDLE in_harness = nullptr;
  const auto hand_over = [&] {
    if (in_harness == nullptr && !containment.is_server) in_harness = watch.give_to_harness(tree->job().get());
    return in_harness != nullptr;
  };
  if (caller != nullptr && containment.keep_after_root) hand_over();
  const std::string root = std::to_string(GetProcessId(tree->root()));
  report_start(caller, to_start_report({"started", root, std::to_string(HandleToULong(in_harness))}));
  return supervise(*tree, reasons, hand_over);
}

}  // namespace
}  // namespace contained

int main() {
  using namespace contained;
  try {
    // main's own arguments are in the ANSI code page, which loses characters.
    const std::vector<std::string> words = split_command_line(GetCommandLineW());
    if (words.size() > 2 && words[1] == kEndContainersCommand) {
      SpawnRequest engine;
      engine.file = words[2];
      engine.env = own_environment();
      return end_containers({words.begin() + 2, words.end()}, subprocess_runner(engine));
    }
    if (words.size() < 2 || words[1] != kRunCommand)
      return fail(kExitWrapperFailed, "usage: run [options] [--] command [args...]");
    DWORD mode = 0;
    const bool is_at_terminal = GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode) != 0;
    return run(parse_wrapper_arguments({words.begin() + 2, words.end()}, is_at_terminal));
  } catch (const SystemError& error) {
    return fail(kExitWrapperFailed, describe(error));
  } catch (const std::exception& error) {
    return fail(kExitWrapperFailed, error.what());
  }
}
