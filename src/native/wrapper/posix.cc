#include "wrapper/posix.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "container/cleanup.h"
#include "core/fields.h"
#include "core/marker.h"
#include "os/posix/harness.h"
#include "os/posix/os.h"
#include "protocol/client.h"
#include "protocol/lifeline.h"
#include "wrapper/posix_relay.h"
#include "wrapper/start_report.h"

extern char** environ;  // macOS has it in no header

namespace contained {
namespace {

struct Ending {
  ExitStatus status{0, SIGKILL};
  bool reported = false;  // false if the keeper was killed
  bool is_kept = false;   // the keeper stays with the command's jobs
  std::vector<ProcessId> survivors;
};

std::vector<int> block_forwarded_signals() {
  std::vector<int> signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGCONT};
  os::reset_signal_actions();
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  sigaddset(&set, SIGPIPE);
  check("sigprocmask", sigprocmask(SIG_SETMASK, &set, nullptr));
  return signals;
}

// Each descriptor keeps its number in the root. One that is past the limit on open files cannot be given it.
std::vector<int> inherited_descriptors() {
  std::vector<int> slots = no_stdio();
  for (const int fd : open_descriptors()) {
    if (fd >= getdtablesize()) continue;
    if (fd >= static_cast<int>(slots.size())) slots.resize(fd + 1, kNoDescriptor);
    slots[fd] = fd;
  }
  return slots;
}

Request make_request(const WrapperArguments& arguments, std::optional<ProcessId> harness, bool is_fed) {
  Request request;
  request.owner = own_process();
  request.flags = arguments.keeper_flags(is_fed);
  request.file = arguments.command.front();
  request.argv = arguments.argv();
  for (char** pair = environ; *pair != nullptr; ++pair) {
    if (!starts_with(*pair, kMarkerPrefix)) request.env.emplace_back(*pair);
  }
  const Containment containment = parse_containment(request.flags, request.env);
  request.marker = create_marker(harness.value_or(request.owner), containment.daemons, containment.label);
  return request;
}

// False once the keeper has no more to say.
bool read_report(int lifeline, Ending& ending) {
  const auto message = read_message(lifeline);
  if (!message) return false;
  if (message->front() == "exit") ending.status = {int_field(*message, 1), int_field(*message, 2)};
  if (message->front() == "limit") complain(explain_limit_hit(message->back()));
  if (message->front() == "cleanup-failed") complain(kContainerLeft + message->back());
  ending.is_kept = message->front() == "kept";
  if (!ending.is_kept && message->front() != "closed") return true;
  ending.reported = true;
  for (size_t i = 4; i < message->size(); i += 2) ending.survivors.push_back(process_field(*message, i));
  return false;
}

void follow_keeper(Events& events, const StartedKeeper& keeper, bool ignores_terminal, int cancel_signal,
                   Ending& ending) {
  bool terminated = false;
  const int lifeline = keeper.lifeline.get();
  events.watch_readable(lifeline);
  for (;;) {
    for (const Event& event : events.wait(kForever)) {
      if (event.kind == Event::Kind::kReadable) {
        if (read_report(lifeline, ending)) continue;
        // A keeper with survivors stays to reap them.
        if (ending.survivors.empty() && !ending.is_kept) reap_keeper(keeper.pid);
        return;
      }
      const bool is_signal = event.kind == Event::Kind::kSignal;
      if (is_signal && ignores_terminal && event.from_terminal) continue;
      if (is_signal && event.signal == cancel_signal && !event.from_terminal) {
        tell_keeper(lifeline, {"cancel", std::to_string(event.signal)});
      } else if (is_signal && event.signal == SIGTERM && !std::exchange(terminated, true)) {
        // A client's SIGTERM and the shutdown's mean the same, so the root gets only the first of them.
        tell_keeper(lifeline, {"terminate"});
      } else if (is_signal) {
        tell_keeper(lifeline, {event.from_terminal ? "signal-group" : "signal", std::to_string(event.signal)});
      }
      if (!is_signal || event.signal == SIGTERM) tell_keeper(lifeline, {"close"});
    }
  }
}

void name_survivors(const Ending& ending) {
  const char* fate = ending.reported ? "outlasted SIGKILL" : "is still there, and may be of that tree";
  for (const ProcessId& survivor : ending.survivors) {
    const std::string name = printable(read_process(survivor.pid).value_or(Process{}).name);
    std::fprintf(stderr, "spawn-contained: pid %d (%s) %s\n", survivor.pid, name.c_str(), fate);
  }
}

int fail_to_run(const Request& request, const SystemError& failure) {
  std::string cause = std::strerror(failure.code());
  if (failure.code() == ENOENT)
    cause += " (ENOENT). " + explain_missing_command(request.file, request.env, failure.call());
  complain("cannot run " + printable(request.file) + ": " + cause);
  return failure.code() == ENOENT ? kExitNotFound : kExitCannotRun;
}

int end_as(ExitStatus status) {
  if (status.signal == 0) return status.code;
  // The root has dumped any core worth having.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, status.signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(status.signal);
  return 128 + status.signal;  // pid 1 cannot be killed from within
}

}  // namespace

int run_wrapper(const WrapperArguments& arguments) {
  const CommandOptions& options = arguments.options;
  std::vector<int> descriptors = inherited_descriptors();
  std::replace(descriptors.begin(), descriptors.end(), options.report_fd, kNoDescriptor);
  Events events;
  events.watch_signals(block_forwarded_signals());
  const bool is_fed = os::read_stream(getpid(), STDIN_FILENO).is_channel();
  Request request = make_request(arguments, watch_harness(events, !options.ignores_stdin_end, options.harness), is_fed);
  if (arguments.sleep.needs_relay() && is_fed) {
    PosixRelayRunner runner(events, arguments.containment.share_terminal);
    if (const auto status = run_relays(arguments, request.env, runner)) return end_as(*status);
    if (runner.is_closing()) events.raise_exit();
  }
  const std::string executable = os::own_executable();

  StartedKeeper keeper;
  try {
    keeper = start_keeper(executable, descriptors, request);
  } catch (const SystemError& failure) {
    if (options.report_fd != -1) {
      send_all(options.report_fd, to_start_report(failure));
      return kExitCannotRun;
    }
    if (failure.phase() != Phase::kCommand) throw;
    return fail_to_run(request, failure);
  }
  if (options.report_fd != -1) {
    const ProcessId id = read_process(keeper.pid).value_or(Process{}).id;
    send_all(options.report_fd, to_start_report(with_processes({"started", std::to_string(keeper.root.pid)}, {id})));
  }
  // We keep stderr for our own messages, and stdin if we watch it.
  for (const int fd : descriptors) {
    const bool is_kept = fd == STDERR_FILENO || (fd == STDIN_FILENO && !options.ignores_stdin_end);
    if (fd != kNoDescriptor && !is_kept) close(fd);
  }

  // A root that shares the terminal has had its own Ctrl+C. Where a program feeds us, it was meant for that program.
  const bool ignores_terminal = arguments.containment.share_terminal || is_fed;
  Ending ending;
  follow_keeper(events, keeper, ignores_terminal, parse_containment(request.flags).cancel_signal, ending);
  if (!ending.reported) {
    ending.survivors = sweep_for(keeper.if_lost).survivors;
    complain("the keeper was killed; what was proven to be in its tree has been ended");
  }
  name_survivors(ending);
  return end_as(ending.status);
}

}  // namespace contained
