#include "keeper/backend.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "core/process_list.h"
#include "core/system_error.h"
#include "os/posix/followed_tree.h"

namespace contained {
namespace {

// The root stays unreaped until the tree is empty. That keeps its pid, and so its session and group ids, from being
// reused, which makes everything in them provably ours.
class TrackerBackend : public Backend {
 public:
  TrackerBackend(Containment containment, std::string marker, Events& events)
      : containment_(std::move(containment)), marker_(std::move(marker)), followed_(tree_, events) {
    // A sandbox that hides the process table is found out before anything has started: here, and in enter_root().
    list_processes([](ProcessId, uint32_t) { return true; });
  }

  ~TrackerBackend() override {
    if (!rules_.root_is_pinned) return;
    // A process that forks and exits without pause can slip between scans, but not out of a signal to its group.
    kill_root_group();
    waitpid(rules_.root.pid, nullptr, WNOHANG);
  }

  void enter_root() override {
    if (!read_process(getppid())) throw SystemError("reading another process", EPERM);
  }

  std::optional<ExitStatus> update() override {
    // Asked before the scan, so that the scan sees all that the root left behind.
    const auto status = peek_at_root();
    followed_.catch_up();
    if (status) root_running_ = false;
    return status;
  }

  int idle_interval_ms() const override {
    const bool root_exiting = root_running_ && only({rules_.root.pid}, followed_.members()).empty();
    return followed_.is_behind() || root_exiting ? FollowedTree::kCatchUpMs : kForever;
  }

  std::vector<Process> members() override { return sparing_.without_spared(followed_.scan()); }

  std::vector<Process> zombies() override { return tree_.last_zombies(); }

  // One scan can miss a child that was forked, by a parent that then exited, while the table was being read.
  bool empty() override { return last_members().empty() && members().empty() && !followed_.is_out_of_sight(); }

  std::vector<Process> survivors() override {
    std::vector<Process> left = members();
    const auto root = root_running_ ? read_process(rules_.root.pid) : std::nullopt;
    if (root && root->zombie) left.push_back(*root);
    // The members cannot be listed, so the root's pid is reported in their place.
    if (followed_.is_out_of_sight()) left.emplace_back().id = {rules_.root.pid, 0};
    return left;
  }

  bool is_needed_by_survivors() const override { return false; }

 private:
  void on_adopted(ProcessId root) override {
    rules_ = rules_for(containment_, root, owner_session_);
    rules_.root_is_pinned = root_running_ = true;
    tree_ = TrackedTree(rules_, marker_);
  }

  void send(int number, const Choose& choose) override {
    const std::vector<Process> found = members();
    for (const Process& member : only(choose(found), found)) {
      if (number != SIGTERM) {
        signal_process(member.id, number);
      } else if (ask_to_end(member.id) == Delivery::kSent) {
        ended_.add(member.id.pid);
      }
    }
  }

  void kill_pass(bool /*is_first*/) override {
    // First what needs no descriptor, in case we have run out.
    if (root_running_) ::kill(rules_.root.pid, SIGKILL);
    kill_root_group();
    for (const Process& member : last_members()) {
      if (signal_process(member.id, SIGKILL) != Delivery::kDenied) ended_.add(member.id.pid);
    }
  }

  std::vector<Process> last_members() { return sparing_.without_spared(followed_.members()); }

  void kill_root_group() const {
    if (rules_.session_is_own && !sparing_.covers_group(rules_.root.pid)) killpg(rules_.root.pid, SIGKILL);
  }

  std::optional<ExitStatus> peek_at_root() const {
    if (!root_running_) return std::nullopt;
    siginfo_t info{};
    if (waitid(P_PID, rules_.root.pid, &info, WEXITED | WNOHANG | WNOWAIT) == -1 || info.si_pid == 0) return {};
    // macOS reports a stopped child too, whatever the flags.
    if (info.si_code != CLD_EXITED && info.si_code != CLD_KILLED && info.si_code != CLD_DUMPED) return std::nullopt;
    return info.si_code == CLD_EXITED ? ExitStatus{info.si_status & 0xff, 0} : ExitStatus{0, info.si_status};
  }

  const Containment containment_;
  const int owner_session_ = getsid(0);
  TrackerRules rules_;
  std::string marker_;
  TrackedTree tree_{rules_, marker_};
  FollowedTree followed_;
  bool root_running_ = false;
};

}  // namespace

std::unique_ptr<Backend> create_tracker_backend(const Containment& containment, const std::string& marker,
                                                Events& events) {
  return std::make_unique<TrackerBackend>(containment, marker, events);
}

}  // namespace contained
