#include "protocol/client.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/attempt.h"
#include "core/fields.h"
#include "core/marker.h"
#include "core/roles.h"
#include "core/version.h"
#include "os/posix/os.h"
#include "os/posix/sweep.h"
#include "os/posix/tracked_tree.h"
#include "protocol/lifeline.h"

namespace contained {
namespace {

void check_spawn(const char* call, int code, Phase phase = Phase::kCommand) {
  if (code != 0) throw SystemError(call, code, phase);
}

// The descriptors and signal state that a keeper starts with.
class SpawnPlan {
 public:
  SpawnPlan() {
    check_spawn("posix_spawnattr_init", posix_spawnattr_init(&attributes_));
    if (const int code = posix_spawn_file_actions_init(&actions_)) {
      posix_spawnattr_destroy(&attributes_);
      throw SystemError("posix_spawn_file_actions_init", code);
    }
    // Blocked from its first instruction, so that a Ctrl+C cannot kill a keeper that has yet to leave our group.
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigmask(&attributes_, &all);
    posix_spawnattr_setsigdefault(&attributes_, &all);
    constexpr int kSignalFlags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    posix_spawnattr_setflags(&attributes_, static_cast<short>(kSignalFlags | os::kSpawnFlags));
  }
  ~SpawnPlan() {
    posix_spawn_file_actions_destroy(&actions_);
    posix_spawnattr_destroy(&attributes_);
  }
  SpawnPlan(const SpawnPlan&) = delete;
  SpawnPlan& operator=(const SpawnPlan&) = delete;

  void pass(const std::vector<int>& sources) {
    const int count = static_cast<int>(sources.size());
    for (int target = 0; target < count; ++target) {
      int source = sources[target];
      if (source == kNoDescriptor && target <= STDERR_FILENO) {
        const int mode = target == STDIN_FILENO ? O_RDONLY : O_RDWR;
        check_spawn("open", posix_spawn_file_actions_addopen(&actions_, target, "/dev/null", mode, 0));
      } else if (source == kNoDescriptor) {
        // macOS fails the spawn over closing what is not open, so the number is filled first.
        check_spawn("dup2", posix_spawn_file_actions_adddup2(&actions_, STDIN_FILENO, target));
        check_spawn("close", posix_spawn_file_actions_addclose(&actions_, target));
      } else {
        // A source among the targets could be overwritten before its turn.
        if (source < count) source = copies_.emplace_back(duplicate(source, count)).get();
        check_spawn("dup2", posix_spawn_file_actions_adddup2(&actions_, source, target));
      }
    }
  }

  int spawn(const std::string& executable, const std::vector<std::string>& argv) {
    pid_t pid = 0;
    char* no_environment[] = {nullptr};
    const int code =
        posix_spawn(&pid, executable.c_str(), &actions_, &attributes_, to_pointers(argv).data(), no_environment);
    check_spawn("posix_spawn", code, Phase::kKeeper);
    return pid;
  }

 private:
  posix_spawnattr_t attributes_{};
  posix_spawn_file_actions_t actions_{};
  std::vector<Descriptor> copies_;
};

int spawn_keeper(const std::string& executable, std::vector<int> descriptors, Descriptor lifeline) {
  const std::string lifeline_number = std::to_string(descriptors.size());
  descriptors.push_back(lifeline.get());
  SpawnPlan plan;
  plan.pass(descriptors);
  // Neither the command nor our path is in argv, so a kill by the server's name, or by "node", misses the keeper.
  return plan.spawn(executable, {kKeeperName, std::string(kKeepCommand), lifeline_number, std::to_string(kVersion)});
}

// Nothing if the keeper died without a word.
std::optional<Message> exchange(int lifeline, const Request& request, Backstop& backstop) {
  const std::string encoded = encode(to_message(request));
  if (encoded.size() > kMaxMessageBytes) throw SystemError("execve", E2BIG, Phase::kCommand);
  // A keeper that fails early stops reading, but still says why.
  send_all(lifeline, encoded);
  backstop = Backstop(os::peek_descriptors(lifeline));
  auto reply = read_message(lifeline);
  if (reply && reply->front() == "failed") throw_failure(*reply);
  return reply;
}

LostKeeper lost_keeper(const std::string& executable, const Request& request, int root_stdin, ProcessId root,
                       uint64_t resource_group) {
  const Containment containment = parse_containment(request.flags, request.env);
  LostKeeper lost{{}, executable, containment.given_term_grace_ms()};
  lost.tree.rules = rules_for(containment, root, getsid(0));
  lost.tree.rules.resource_group = resource_group;
  lost.tree.marker = resource_group == 0 ? request.marker : with_resource_group(request.marker, resource_group);
  lost.tree.sparing = sparing_rules_for(containment, request.marker, root_stdin, root, getsid(0));
  return lost;
}

}  // namespace

StartedKeeper start_keeper(const std::string& executable, const std::vector<int>& descriptors, const Request& request) {
  DescriptorPair lifeline = create_socket_pair();
  const int pid = spawn_keeper(executable, descriptors, std::move(lifeline.theirs));
  std::optional<LostKeeper> unnamed;
  try {
    const auto backstop = std::make_shared<Backstop>();
    if (const auto started = exchange(lifeline.ours.get(), request, *backstop)) {
      const ProcessId root = process_field(*started, 1);
      const TreeSetup setup = setup_field(*started, 3);
      LostKeeper if_lost = lost_keeper(executable, request, descriptors.front(), root, setup.resource_group);
      if_lost.tree.backstop = backstop;
      return {pid, std::move(lifeline.ours), root, setup, std::move(if_lost)};
    }
    // It may have started a root that it never named. No member is older than the keeper, which stands in for it.
    if (const auto dead = read_process(pid))
      unnamed = lost_keeper(executable, request, descriptors.front(), dead->id, 0);
    throw SystemError("keeper", EPIPE, Phase::kKeeper);
  } catch (...) {
    // If the root did start, its keeper must be rid of it now rather than after the graces.
    tell_keeper(lifeline.ours.get(), {"abandon"});
    shutdown(lifeline.ours.get(), SHUT_RDWR);
    reap_keeper(pid);
    if (unnamed) sweep_for(*unnamed);
    throw;
  }
}

ShutdownReport sweep_for(const LostKeeper& lost) {
  ShutdownReport report = sweep(lost.tree);
  report.survivors.insert(report.survivors.end(), report.doubtful.begin(), report.doubtful.end());
  const SparingRules& rules = lost.tree.sparing;
  const WatchOrder order{in_use_among(report.spared), rules.owner, rules.policy, lost.term_grace_ms};
  // The package may have been deleted. `reap` can still end those daemons.
  attempt([&] { start_watcher(lost.executable, order); });
  return report;
}

void start_watcher(const std::string& executable, const WatchOrder& order) {
  if (order.daemons.empty()) return;
  SpawnPlan plan;
  plan.pass(no_stdio());
  // It forks, and its first process exits at once.
  reap_keeper(plan.spawn(executable, to_argv(order)));
}

void tell_keeper(int lifeline, const Message& message) {
  const std::string bytes = encode(message);
  send(lifeline, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

void reap_keeper(int pid) {
  retry_interrupted([pid] { return waitpid(pid, nullptr, 0); });
}

}  // namespace contained
