#include "keeper/limiter.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "core/process_list.h"
#include "os/posix/os.h"

namespace contained {
namespace {

constexpr int kSampleIntervalMs = 100;
// A big tree is sampled less often, so that it takes at most a twentieth of the time.
constexpr int kRestPerWork = 19;

class Sampler : public Limiter {
 public:
  explicit Sampler(const Limits& limits) : limits_(limits) {}

  const char* enforcement() const override { return "sampled"; }

  uint64_t resource_group() const override { return read_resource_group(getpid()); }

  LimitHit look(Backend& backend) override {
    if (timeout_ms() > 0) return {};
    due_at_ = now_ms() + kSampleIntervalMs;
    // By the clock, a busy machine would make the pauses long just when a tree runs away.
    const std::clock_t began = std::clock();
    // What is the user's does not count. It takes more reading to tell, so that waits until a limit seems to be passed.
    const LimitHit hit = judge(backend.members(), backend).empty() ? LimitHit() : judge(backend.spare(), backend);
    const int64_t work_ms = cpu_ms_since(began);
    due_at_ = std::max(due_at_, now_ms() + (kRestPerWork * work_ms));
    return hit;
  }

  int timeout_ms() const override { return time_until(due_at_, now_ms()); }

 private:
  template <typename Measure>
  static bool passes(uint64_t limit, const std::vector<Process>& members, Measure measure) {
    if (limit == 0) return false;
    uint64_t total = 0;
    for (const Process& member : members) total += measure(member);
    return total > limit;
  }

  // A zombie holds its pid, so it counts, as it does in a cgroup.
  static uint64_t count_tasks(const std::vector<Process>& members, const std::vector<Process>& zombies) {
    const std::set<int> parents = pids_in(members);
    uint64_t tasks = 0;
    for (const Process& member : members) tasks += member.threads;
    for (const Process& zombie : zombies) tasks += parents.count(zombie.ppid);
    return tasks;
  }

  LimitHit judge(const std::vector<Process>& members, Backend& backend) const {
    if (limits_.tasks > 0 && count_tasks(members, backend.zombies()) > limits_.tasks) return kTaskLimit;
    // The quick measure counts twice what a fork shares with its parent, so it is only a reason to take the slow one.
    const bool is_over = passes(limits_.memory_bytes, members, os::memory_at_most) &&
                         passes(limits_.memory_bytes, members, os::memory_share);
    return is_over ? kMemoryLimit : LimitHit();
  }

  const Limits limits_;
  int64_t due_at_ = now_ms() + kSampleIntervalMs;
};

}  // namespace

std::unique_ptr<Limiter> create_limiter(const Containment& containment, Events& events) {
  const Limits& limits = containment.limits;
  if (!limits.any()) return nullptr;
  try {
    // A daemon cannot leave a cgroup, and would be killed with it.
    if (containment.spares_daemons()) throw SystemError("a cgroup that spares daemons", ENOTSUP);
    if (containment.tracker_only) throw SystemError("a cgroup under the tracker", ENOTSUP);
    return create_kernel_limiter(containment, events);
  } catch (const SystemError& failure) {
    if (limits.cpu_percent > 0) throw SystemError(failure.call(), failure.code(), Phase::kLimits);
    return std::make_unique<Sampler>(limits);
  }
}

}  // namespace contained
