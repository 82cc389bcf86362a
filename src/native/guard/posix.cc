#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <mutex>

#include "core/process_list.h"
#include "core/sparing.h"
#include "guard/platform.h"
#include "os/posix/drain.h"
#include "os/posix/followed_tree.h"
#include "os/posix/harness.h"
#include "os/posix/nesting.h"
#include "os/posix/os.h"
#include "os/posix/sweep.h"
#include "os/posix/work.h"

namespace contained {
namespace {

TrackerRules rules_for_own_descendants(std::optional<ProcessId> harness, bool spare_daemons) {
  TrackerRules rules;
  rules.root = own_process();
  rules.root_session = getsid(0);
  rules.owner_session = harness ? read_process(harness->pid).value_or(Process{}).sid : 0;
  rules.session_is_own = rules.root_session == rules.root.pid && rules.root_session != 1;
  rules.root_is_pinned = true;
  rules.spare_daemons = spare_daemons;
  return rules;
}

SparingRules sparing_rules_for_own_descendants(std::optional<ProcessId> harness, const DaemonPolicy& policy) {
  return {policy, harness.value_or(ProcessId{}), own_process(), getsid(0), stdin_test(getpid(), STDIN_FILENO)};
}

// The descriptor stays open, since other threads may still use its number.
void end_output(const os::OpenStream& output) {
  if (output.stream.kind == os::Stream::Kind::kSocket) {
    shutdown(output.fd, SHUT_WR);
  } else if (const Descriptor null{open("/dev/null", O_WRONLY | O_CLOEXEC)}) {
    dup2(null.get(), output.fd);
  }
}

// A subreaper would find more, but would also collect zombies that libuv never reaps. So this uses the tracker.
class PosixPlatform : public GuardPlatform {
 public:
  explicit PosixPlatform(const GuardOptions& options)
      : options_(options),
        harness_(watch_harness(events_)),
        tree_(rules_for_own_descendants(harness_, options.daemons.mode == Daemons::kSpare), options.marker,
              os::tag_own_process()),
        sparing_(sparing_rules_for_own_descendants(harness_, options.daemons)) {
    watch_harness(events_at_exit_);
  }

  bool wait_for_harness_to_go() override {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    // On macOS a helper that has lost its parent may have nothing left to show, so forks are followed as they happen.
    for (int timeout_ms = events_.watch_activity(getpid()) ? follow() : kForever;;) {
      const std::vector<Event> events = events_.wait(timeout_ms);
      const auto is_the_end = [](const Event& event) { return event.kind != Event::Kind::kActivity; };
      if (std::any_of(events.begin(), events.end(), is_the_end)) return harness_gone_ = true;
      // Each request on stdin ends the wait too, with no event.
      if (!events.empty() || timeout_ms != kForever) timeout_ms = follow();
    }
  }

  bool harness_has_gone() override { return harness_gone_ || !events_at_exit_.wait(0).empty(); }

  bool tree_is_closing() override { return is_in_closing_tree(options_.tree_spares_daemons); }

  bool has_filters() const override { return !flow_.filters.empty(); }

  bool release_filters() override {
    released_ = true;
    for (const os::OpenStream& own : os::read_streams(getpid())) {
      if (own.writes && flow_.feeds.count(own.stream.id) > 0) end_output(own);
    }
    return has_filters();
  }

  bool is_server_finishing() override {
    std::vector<Process> all = sparing_.without_spared(scan());
    if (const auto self = read_process(getpid())) all.push_back(*self);
    return is_finishing(all);
  }

  const Sparing& sparing() const override { return sparing_; }

  bool find() override {
    const std::vector<Process> found = judge(scan());
    // A tree that the server contained is closed by its own keeper, once the server has gone.
    const std::vector<Process> own = without(find_inner_trees(found).pids, found);
    flow_ = released_ ? Flow() : drain_.look(own);
    descendants_ = without(flow_.filters, own);
    return !descendants_.empty();
  }

  bool are_finishing() override { return is_finishing(descendants_); }

  void terminate() override {
    for (const Process& process : descendants_) ask_to_end(process.id);
  }

  void kill() override {
    for (const Process& process : descendants_) signal_process(process.id, SIGKILL);
  }

 private:
  // The server is judged with them, since its own connections do not keep a daemon in use.
  std::vector<Process> judge(std::vector<Process> descendants) {
    if (const auto self = read_process(getpid())) descendants.push_back(*self);
    return without({getpid()}, sparing_.judge(std::move(descendants)));
  }

  bool is_finishing(const std::vector<Process>& processes) {
    const Work work = probe_.look(processes).value_or(Work{});
    return work.writes_files || work.is_read;
  }

  // Returns when it is next due.
  int follow() {
    const std::lock_guard<std::mutex> lock(tree_mutex_);
    followed_.catch_up();
    return followed_.is_behind() ? FollowedTree::kCatchUpMs : kForever;
  }

  std::vector<Process> scan() {
    const std::lock_guard<std::mutex> lock(tree_mutex_);
    return tree_.scan();
  }

  const GuardOptions options_;
  Events events_;
  Events events_at_exit_;
  const std::optional<ProcessId> harness_;
  std::atomic<bool> harness_gone_{false};
  std::mutex tree_mutex_;  // a server that exits can scan while the guard's thread still follows
  TrackedTree tree_;
  FollowedTree followed_{tree_, events_};
  Sparing sparing_;
  WorkProbe probe_;
  Drain drain_;
  Flow flow_;
  bool released_ = false;
  std::vector<Process> descendants_;
};

}  // namespace

const int kTermGraceMs = 500;

std::unique_ptr<GuardPlatform> create_guard_platform(const GuardOptions& options) {
  return std::make_unique<PosixPlatform>(options);
}

void end_own_process(int exit_code) { _exit(exit_code); }

}  // namespace contained
