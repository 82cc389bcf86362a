// Limits through a cgroup. The scope has one leaf for the tree and one for the keeper, which so outlives the kernel's
// kill, and can still read the counters that say why.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "core/attempt.h"
#include "core/fields.h"
#include "keeper/limiter.h"
#include "keeper/linux/scope.h"
#include "os/linux/procfs.h"

namespace contained {
namespace {

constexpr uint64_t kCpuPeriodUs = 100'000;

class Cgroup : public Limiter {
 public:
  Cgroup(const Containment& containment, Events& events) : events_(events), scope_(enter_new_scope()) {
    const Limits& limits = containment.limits;
    for (const char* leaf : {"/keeper", "/tree"}) check("making a cgroup", mkdir((scope_ + leaf).c_str(), 0755));
    // A cgroup that holds a process can hand no controller down.
    set("keeper/cgroup.procs", "0");
    if (limits.memory_bytes > 0) limit_memory(limits.memory_bytes);
    // Otherwise the kernel kills only the biggest process, and we end the rest but for what is spared.
    if (limits.memory_bytes > 0 && containment.daemons.mode == Daemons::kKill) set("tree/memory.oom.group", "1");
    if (limits.tasks > 0) limit_tasks(limits.tasks);
    if (limits.cpu_percent > 0) limit_cpu(limits.cpu_percent);
    members_ = open_file("tree/cgroup.procs", O_WRONLY);
    std::string cgroups = read_proc_file(AT_FDCWD, "/proc/self/cgroup").value_or("");
    resource_group_ = digest(cgroups.replace(cgroups.rfind('/') + 1, std::string::npos, "tree\n"));
  }

  ~Cgroup() override { events_.watch_changes(-1, -1); }

  const char* enforcement() const override { return "kernel"; }

  uint64_t resource_group() const override { return resource_group_; }

  void enter_root() override { check("entering the cgroup", write(members_.get(), "0", 1)); }

  LimitHit look(Backend& /*backend*/) override {
    if (has_counted(memory_events_, "oom")) return kMemoryLimit;
    if (has_counted(task_events_, "max")) return kTaskLimit;
    events_.watch_changes(memory_events_.get(), task_events_.get());
    return {};
  }

  void lift() override {
    for (const char* name : {"tree/memory.max", "tree/memory.swap.max", "tree/pids.max", "tree/cpu.max"}) {
      // Only the limits that were asked for have their files.
      attempt([&] { set(name, "max"); });
    }
  }

 private:
  Descriptor open_file(const std::string& name, int mode) const {
    const std::string call = "opening " + name;
    return Descriptor(check(call.c_str(), open((scope_ + '/' + name).c_str(), mode | O_CLOEXEC)));
  }

  void set(const std::string& name, const std::string& value) const {
    const std::string call = "writing " + value + " to " + name;
    check(call.c_str(), write(open_file(name, O_WRONLY).get(), value.data(), value.size()));
  }

  void limit_memory(uint64_t bytes) {
    set("cgroup.subtree_control", "+memory");
    set("tree/memory.max", std::to_string(bytes));
    // A kernel without swap has no such file.
    if (access((scope_ + "/tree/memory.swap.max").c_str(), F_OK) == 0) set("tree/memory.swap.max", "0");
    memory_events_ = open_file("tree/memory.events", O_RDONLY);
  }

  void limit_tasks(uint64_t tasks) {
    set("cgroup.subtree_control", "+pids");
    set("tree/pids.max", std::to_string(tasks));
    task_events_ = open_file("tree/pids.events", O_RDONLY);
  }

  void limit_cpu(uint64_t percent) const {
    set("cgroup.subtree_control", "+cpu");
    set("tree/cpu.max", std::to_string(percent * kCpuPeriodUs / 100) + ' ' + std::to_string(kCpuPeriodUs));
  }

  static bool has_counted(const Descriptor& counters, const std::string& name) {
    std::array<char, 512> text{};
    const ssize_t size = counters ? pread(counters.get(), text.data(), text.size(), 0) : 0;
    return size > 0 && number_after({text.data(), static_cast<size_t>(size)}, name + ' ').value_or(0) > 0;
  }

  Events& events_;
  const std::string scope_;
  Descriptor members_;
  Descriptor memory_events_;
  Descriptor task_events_;
  uint64_t resource_group_ = 0;
};

}  // namespace

std::unique_ptr<Limiter> create_kernel_limiter(const Containment& containment, Events& events) {
  return std::make_unique<Cgroup>(containment, events);
}

}  // namespace contained
