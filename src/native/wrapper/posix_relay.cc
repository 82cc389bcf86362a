#include "wrapper/posix_relay.h"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "core/fields.h"
#include "core/roles.h"
#include "os/posix/os.h"
#include "protocol/client.h"

extern char** environ;  // macOS has it in no header

namespace contained {
namespace {

constexpr int kOrdersFd = 3;
constexpr int kReportsFd = 4;

int start_relay(const RelayLaunch& launch, Descriptor orders, Descriptor reports, bool shares_terminal) {
  orders = duplicate(orders.get(), kReportsFd + 1);
  reports = duplicate(reports.get(), kReportsFd + 1);
  const std::vector<char*> argv = to_pointers(launch.argv);
  std::vector<char*> env = to_pointers(launch.env);
  const int pid = check("fork", fork());
  if (pid != 0) return pid;
  // So that neither Ctrl+C nor a kill of our group reaches it.
  if (!shares_terminal) setsid();
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (dup2(orders.get(), kOrdersFd) != -1 && dup2(reports.get(), kReportsFd) != -1) {
    os::close_descriptors_from(kReportsFd + 1);
    environ = env.data();
    execvp(argv[0], argv.data());
  }
  _exit(kExitCannotRun);
}

// False at the end.
bool read_report(int reports, RelayReport& report) {
  std::array<char, 4096> bytes{};
  const ssize_t size = retry_interrupted([&] { return read(reports, bytes.data(), bytes.size()); });
  if (size > 0) report.read({bytes.data(), static_cast<size_t>(size)});
  return size > 0;
}

bool asks_for_end(const Event& event) {
  return event.kind == Event::Kind::kHangUp || event.kind == Event::Kind::kExit || event.signal == SIGTERM;
}

}  // namespace

std::string PosixRelayRunner::own_relay() const {
  const std::string executable = os::own_executable();
  return executable.substr(0, executable.rfind('/') + 1) + kRelayName;
}

RelayReport PosixRelayRunner::run(const RelayLaunch& launch) {
  DescriptorPair orders = create_socket_pair();
  DescriptorPair reports = create_socket_pair();
  const int pid = start_relay(launch, std::move(orders.theirs), std::move(reports.theirs), shares_terminal_);
  rlimit open_files{};
  if (getrlimit(RLIMIT_NOFILE, &open_files) == 0 && open_files.rlim_cur != RLIM_INFINITY) {
    send_all(orders.ours.get(), encode({"open-files", std::to_string(open_files.rlim_cur)}));
  }
  send_all(orders.ours.get(), launch.orders);

  RelayReport report;
  int64_t deadline = 0;
  events_.watch_readable(reports.ours.get());
  for (bool speaking = true; speaking;) {
    if (closing_ && orders.ours) {
      orders.ours.reset();
      deadline = now_ms() + launch.patience_ms;
    }
    const int timeout_ms = closing_ ? time_until(deadline, now_ms()) : kForever;
    if (timeout_ms == 0) {
      kill(pid, SIGKILL);
      break;
    }
    for (const Event& event : events_.wait(timeout_ms)) {
      if (event.kind == Event::Kind::kReadable) {
        speaking = read_report(reports.ours.get(), report);
      } else if (asks_for_end(event)) {
        closing_ = true;
        if (event.signal == SIGTERM) status_asleep_.signal = SIGTERM;
      } else if (!event.from_terminal && orders.ours) {
        tell_keeper(orders.ours.get(), {"signal", std::to_string(event.signal)});
      }
    }
  }
  events_.watch_readable(-1);
  reap_keeper(pid);
  if (report.has_closed_asleep) report.status = status_asleep_;
  return report;
}

std::optional<ExitStatus> PosixRelayRunner::await_input() {
  // A kqueue has one read filter for each descriptor, and stdin's is taken by the watch for its hang-up.
  const Descriptor input = duplicate(STDIN_FILENO, STDERR_FILENO + 1);
  events_.watch_readable(input.get());
  for (bool stirred = closing_; !stirred;) {
    for (const Event& event : events_.wait(kForever)) {
      const bool is_fatal = event.signal == SIGTERM || event.signal == SIGINT || event.signal == SIGQUIT;
      if (is_fatal && !event.from_terminal) return ExitStatus{0, event.signal};
      closing_ = closing_ || asks_for_end(event);
      stirred = stirred || event.kind != Event::Kind::kSignal;
    }
  }
  events_.watch_readable(-1);
  // What came just before a hang-up is served too.
  int unread = 0;
  if (ioctl(STDIN_FILENO, FIONREAD, &unread) == 0 && unread > 0) return std::nullopt;
  return status_asleep_;
}

}  // namespace contained
