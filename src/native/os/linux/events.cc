#include "os/posix/events.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "os/linux/procfs.h"

namespace contained {
namespace {

constexpr int kExitPollMs = 250;

bool has_ended(ProcessId id) {
  try {
    const auto process = read_process(id.pid);
    if (process) return process->id != id || process->zombie;
    return kill(id.pid, 0) == -1 && errno == ESRCH;  // it may only be hidden
  } catch (const SystemError&) {
    return false;
  }
}

}  // namespace

struct Events::State {
  int readable = -1;
  int hang_up = -1;
  std::array<int, 2> changing{-1, -1};
  Descriptor signals;
  Descriptor pidfd;
  std::optional<ProcessId> polled;
  bool already_exited = false;
};

Events::Events() : state_(std::make_unique<State>()) {}
Events::~Events() = default;

void Events::watch_readable(int fd) { state_->readable = fd; }

void Events::watch_hang_up(int fd) { state_->hang_up = fd; }

void Events::watch_changes(int first, int second) { state_->changing = {first, second}; }

void Events::watch_exit(ProcessId process, bool may_poll) {
  // Opened first and checked second, so that it cannot refer to a later holder of the pid.
  Descriptor pidfd = open_pidfd(process.pid);
  if (has_ended(process)) {
    state_->already_exited = true;
  } else if (pidfd) {
    state_->pidfd = std::move(pidfd);
  } else if (may_poll) {
    state_->polled = process;
  }
}

void Events::raise_exit() { state_->already_exited = true; }

void Events::watch_signals(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  state_->signals.reset(check("signalfd", signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)));
}

// Linux reports forks only to a tracer or to root.
bool Events::watch_activity(int /*pid*/) { return false; }

std::vector<Event> Events::wait(int timeout_ms) {
  State& state = *state_;
  if (std::exchange(state.already_exited, false)) return {{Event::Kind::kExit}};
  if (state.polled) timeout_ms = sooner(timeout_ms, kExitPollMs);

  // A socket's half-close raises only POLLRDHUP. A pipe raises POLLHUP, which needs no asking.
  std::array<pollfd, 6> watched{{{state.signals.get(), POLLIN, 0},
                                 {state.readable, POLLIN, 0},
                                 {state.hang_up, POLLRDHUP, 0},
                                 {state.changing[0], POLLPRI, 0},
                                 {state.changing[1], POLLPRI, 0},
                                 {state.pidfd.get(), POLLIN, 0}}};
  if (poll(watched.data(), watched.size(), timeout_ms) == -1) return {};
  const auto& [signals, readable, hang_up, first_file, second_file, pidfd] = watched;

  std::vector<Event> events;
  signalfd_siginfo info{};
  if (signals.revents != 0 && read(signals.fd, &info, sizeof(info)) > 0) {
    events.push_back({Event::Kind::kSignal, static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL});
  }
  if (readable.revents != 0) events.push_back({Event::Kind::kReadable});
  if (hang_up.revents != 0) {
    state.hang_up = -1;
    // POLLNVAL means that this process closed the descriptor itself.
    if ((hang_up.revents & POLLNVAL) == 0) events.push_back({Event::Kind::kHangUp});
  }
  if (first_file.revents != 0 || second_file.revents != 0) {
    state.changing = {-1, -1};
    events.push_back({Event::Kind::kActivity});
  }
  if (pidfd.revents != 0 || (state.polled && has_ended(*state.polled))) {
    state.pidfd.reset();
    state.polled.reset();
    events.push_back({Event::Kind::kExit});
  }
  return events;
}

}  // namespace contained
