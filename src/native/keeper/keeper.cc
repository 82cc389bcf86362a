#include "keeper/keeper.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "core/attempt.h"
#include "core/process_list.h"
#include "core/version.h"
#include "keeper/backend.h"
#include "keeper/closing.h"
#include "keeper/resources.h"
#include "keeper/root.h"
#include "os/posix/nesting.h"
#include "os/posix/os.h"
#include "os/posix/sweep.h"
#include "protocol/client.h"
#include "protocol/lifeline.h"

namespace contained {
namespace {

constexpr int kRetryMs = 20;

class Keeper {
 public:
  Keeper(Lifeline& lifeline, Request& request, const Containment& containment)
      : lifeline_(lifeline),
        containment_(containment),
        resources_(request, containment, events_),
        backend_(create_backend(containment, request.marker, events_)),
        closing_(containment, *backend_) {}

  void start(const Request& request) {
    const int owner_session = getsid(0);
    events_.watch_signals({SIGCHLD, SIGTERM, SIGINT, SIGHUP, kHurrySignal});
    events_.watch_readable(lifeline_.fd());
    spawn_root(request, containment_, resources_, *backend_, root_);
    backend_->adopt(sparing_rules_for(containment_, request.marker, STDIN_FILENO, root_, owner_session));
    closing_.note_stdio();
    if (resources_.cleanup) closing_.defer_to_engine(root_.pid);
    owner_ = request.owner;
    // The lifeline alone would do, unless a fork of the owner has kept a copy of it.
    events_.watch_exit(owner_, false);
  }

  // After start() has failed, at whatever point.
  void abandon() {
    if (root_.pid == 0) return;
    SparingRules spares_nothing;
    spares_nothing.policy.mode = Daemons::kKill;
    spares_nothing.root = root_;
    backend_->adopt(spares_nothing);
    closing_.skip_graces();
    run();
  }

  void report_started() {
    Message message = with_processes({"started"}, {root_});
    append_setup(message, resources_.setup);
    const bool may_spare = containment_.daemons.mode == Daemons::kAuto;
    may_spare ? lifeline_.send(message, backend_->backstop().ends()) : lifeline_.send(message);
  }

  void run() {
    // Read now, since the path is lost if an upgrade replaces the file.
    std::string executable;
    attempt([&] { executable = os::own_executable(); });
    for (bool empty = false;;) {
      bool done = attempt([&] { empty = update(); });
      if (empty) break;
      done = attempt([&] { advance(); }) && done;
      if (can_leave_survivors()) break;
      if (!done) usleep(kRetryMs * 1000);
      if (!attempt([&] { wait(done ? timeout() : 0); })) wait_without_events();
    }
    attempt([&] { hand_over_daemons(executable); });
    if (!reported_) report_closed({});
    while (lifeline_.has_unsent() && !owner_gone_) wait(kRetryMs);
  }

 private:
  // True once the tree is empty.
  bool update() {
    const auto status = backend_->update();
    if (resources_.cleanup) resources_.cleanup->poll();
    check_limits();
    if (status) {
      closing_.on_root_exit(*status);
      unreported_exit_ = status;
      if (resources_.cleanup) resources_.cleanup->start(closing_.graces_left(), *status);
    }
    report_exit();
    if (!is_container_dealt_with()) return false;
    if (!closing_.root_has_exited()) return false;
    if (backend_->empty()) return true;
    if (closing_.is_open() && !is_keeping_) start_keeping();
    return false;
  }

  void check_limits() {
    if (has_hit_limit_) return;
    const LimitHit hit = resources_.find_limit_hit(*backend_);
    if (hit.empty()) return;
    has_hit_limit_ = true;
    closing_.skip_graces();
    lifeline_.send({"limit", std::string(hit)});
  }

  // A limit is reported before the exit that it explains.
  void report_exit() {
    if (!unreported_exit_ || (resources_.cleanup && resources_.cleanup->is_checking_memory())) return;
    lifeline_.send({"exit", std::to_string(unreported_exit_->code), std::to_string(unreported_exit_->signal)});
    unreported_exit_.reset();
  }

  bool is_awaiting_engine() const { return resources_.cleanup && resources_.cleanup->is_working(); }

  // False while the cleanup process is at work. The shutdown waits meanwhile, but the owner is still served.
  bool is_container_dealt_with() {
    const std::optional<std::string> failure = resources_.cleanup ? resources_.cleanup->result() : std::nullopt;
    if (!failure) return !is_awaiting_engine();
    resources_.cleanup.reset();
    closing_.resume();
    if (!failure->empty()) lifeline_.send({"cleanup-failed", *failure});
    return true;
  }

  // The root has exited, and its jobs are to live on. A wrapper whose command is no server now returns, so from here on
  // the tree lasts as long as the harness.
  void start_keeping() {
    const ProcessId harness = backend_->sparing().rules().owner;
    if (containment_.owner_is_wrapper && (containment_.is_server || harness == owner_)) return;
    if (containment_.owner_is_wrapper) events_.watch_exit(harness, true);
    is_keeping_ = true;
    lifeline_.send({"kept"});
  }

  bool has_outlived_wrapper() const { return is_keeping_ && containment_.owner_is_wrapper; }

  void advance() {
    if (is_awaiting_engine()) return;
    closing_.step();
    if (closing_.has_filters() && !std::exchange(has_reported_filters_, true)) lifeline_.send({"draining"});
    if (!closing_.has_given_up() || reported_) return;
    // The engine's client is among the survivors.
    if (resources_.cleanup) return resources_.cleanup->start(closing_.graces_left(), {0, SIGKILL});
    // An empty list would say that nothing is left, so it waits for the next look.
    const std::vector<Process> survivors = backend_->survivors();
    if (!survivors.empty()) report_closed(survivors);
  }

  void hand_over_daemons(const std::string& executable) {
    const std::vector<Spared>& spared = backend_->sparing().spared();
    if (spared.empty()) return;
    if (resources_.limiter) resources_.limiter->lift();
    // A closing tree around this one inherits them, and decides for itself.
    if (is_in_closing_tree(false)) return;
    start_watcher(executable, {in_use_among(spared), backend_->sparing().rules().owner, containment_.daemons,
                               containment_.given_term_grace_ms()});
  }

  bool can_leave_survivors() const {
    return reported_ && !backend_->is_needed_by_survivors() && (owner_gone_ || closing_.root_has_exited());
  }

  int timeout() const {
    if (is_awaiting_engine()) return kRetryMs;
    int limit = sooner(closing_.timeout_ms(), backend_->idle_interval_ms());
    if (resources_.limiter && !has_hit_limit_) limit = sooner(limit, resources_.limiter->timeout_ms());
    return lifeline_.has_unsent() ? sooner(limit, kRetryMs) : limit;
  }

  void wait(int timeout_ms) {
    for (const Event& event : events_.wait(timeout_ms)) {
      if (event.kind == Event::Kind::kReadable) read_lifeline();
      if (event.kind == Event::Kind::kExit) on_owner_gone();
      if (event.kind != Event::Kind::kSignal || event.signal == SIGCHLD) continue;
      event.signal == kHurrySignal ? closing_.hurry() : closing_.ask();
    }
    lifeline_.flush();
  }

  void wait_without_events() {
    usleep(kRetryMs * 1000);
    attempt([&] {
      lifeline_.flush();
      read_lifeline();
    });
  }

  void on_owner_gone() {
    if (std::exchange(owner_gone_, true)) return;
    if (!containment_.owner_is_wrapper || has_outlived_wrapper()) return closing_.ask();
    closing_.on_wrapper_killed();
    if (containment_.cancel_signal != 0) attempt([&] { closing_.cancel(containment_.cancel_signal); });
  }

  void read_lifeline() {
    const auto messages = lifeline_.receive();
    if (messages) {
      for (const Message& message : *messages) attempt([&] { obey(message); });
    } else {
      if (!has_outlived_wrapper()) on_owner_gone();
      events_.watch_readable(-1);
    }
  }

  void obey(const Message& message) {
    const std::string& name = message.front();
    if (name == "graces") closing_.change_graces(parse_number<int>(message.at(1)), parse_number<int>(message.at(2)));
    if (name == "close") closing_.ask();
    if (name == "cancel") cancel(int_field(message, 1));
    if (name == "wrapper-killed") closing_.on_wrapper_killed();
    if (name == "abandon") closing_.skip_graces();
    if (name == "members") lifeline_.send(with_processes({"members"}, ids_of(backend_->members())));
    if (name == "signal-tree") signal_tree(int_field(message, 1));
    if (closing_.root_has_exited()) return;
    if (name == "signal") ::kill(root_.pid, int_field(message, 1));
    // No group but one that the root has led can have its id.
    if (name == "signal-group") ::killpg(root_.pid, int_field(message, 1));
    if (name == "terminate" && backend_->ended().add(root_.pid)) {
      attempt([&] { backend_->ended().describe({root_}); });
      ::kill(root_.pid, SIGTERM);
      ::kill(root_.pid, SIGCONT);
    }
  }

  void cancel(int number) {
    closing_.cancel(number);
    lifeline_.send({"cancelled"});
  }

  void signal_tree(int number) {
    // Only the last stage catches what is being forked.
    number == SIGKILL ? closing_.skip_graces() : backend_->signal(number, find_signal_forwarders);
  }

  void name_processes() {
    for (const auto& [pid, command] : backend_->ended().described())
      lifeline_.send({"ended", std::to_string(pid), command});
    for (const Spared& one : backend_->sparing().spared()) {
      lifeline_.send(with_processes({"spared", name_of(one.reason)}, {one.process.id}));
    }
  }

  void report_closed(const std::vector<Process>& survivors) {
    attempt([&] { name_processes(); });
    const Message closed{"closed", closing_.ended_by(), std::to_string(backend_->ended().count()),
                         std::to_string(closing_.duration_ms())};
    lifeline_.send(with_processes(closed, ids_of(survivors)));
    reported_ = true;
  }

  Lifeline& lifeline_;
  const Containment containment_;
  Events events_;
  Resources resources_;
  const std::unique_ptr<Backend> backend_;
  Closing closing_;
  ProcessId root_;
  ProcessId owner_;
  std::optional<ExitStatus> unreported_exit_;
  bool has_hit_limit_ = false;
  bool has_reported_filters_ = false;
  bool is_keeping_ = false;
  bool owner_gone_ = false;
  bool reported_ = false;
};

std::vector<Descriptor> take_descriptors_below(int limit) {
  std::vector<Descriptor> descriptors;
  for (int fd = 0; fd < limit; ++fd) {
    if (fcntl(fd, F_GETFD) != -1) descriptors.emplace_back(fd);
  }
  return descriptors;
}

}  // namespace

int run_keeper(int lifeline_fd, int version) {
  std::optional<Lifeline> lifeline;
  std::optional<Keeper> keeper;
  const bool running = run_reporting_failure(lifeline_fd, [&] {
    if (version != kVersion) throw SystemError("version", ENOTSUP, Phase::kVersion);
    // Our copies close at the end of this block, or the tree's pipes would never see EOF or EPIPE.
    const std::vector<Descriptor> stdio = take_descriptors_below(lifeline_fd);
    os::close_descriptors_from(lifeline_fd + 1);
    check("fcntl", fcntl(lifeline_fd, F_SETFD, FD_CLOEXEC));
    // What the owner ignores would stay ignored in the root, and an ignored SIGCHLD would hide its status from us.
    os::reset_private_signal_actions();
    const auto message = read_message(lifeline_fd);
    if (!message) throw SystemError("read", EPIPE);
    Request request = to_request(*message);
    const Containment containment = parse_containment(request.flags, request.env);
    keeper.emplace(lifeline.emplace(lifeline_fd), request, containment).start(request);
  });
  if (!keeper || !lifeline) return running ? 0 : 1;
  if (!running) {
    keeper->abandon();
    return 1;
  }
  keeper->report_started();
  // Only so that the owner's directory can be unmounted.
  [[maybe_unused]] const int ignored = chdir("/");
  keeper->run();
  return 0;
}

}  // namespace contained
