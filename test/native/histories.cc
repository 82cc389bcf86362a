// histories FIRST_SEED COUNT: runs the real tracker over seeded histories of a Linux process table. Prints JSON.
#include <string>

#include "history.h"
#include "os/posix/adopter.h"
#include "os/posix/os.h"

namespace contained {
namespace {

struct Linux : Table<Simulated> {
  std::set<ProcessId> ever_born;
  uint64_t clock = 100;

  Simulated* fork(const Simulated& parent) {
    const int pid = kFirstPid + below(kPids);
    if (below(3) == 0) ++clock;
    const auto holds_pid = [pid](const Simulated& other) { return other.id.pid == pid || other.sid == pid; };
    if (count(holds_pid) > 0 || !ever_born.insert({pid, clock}).second) return nullptr;
    Simulated& child = table[pid] = parent;
    child.id = {pid, clock};
    child.ppid = parent.id.pid;
    return &child;
  }

  void launch(Simulated& job) { job.resource_group += below(2); }
  void setsid(Simulated& process) { process.sid = process.id.pid; }
  void exec(Simulated& /*process*/) {}
  void meddle(Simulated& /*process*/) {}

  void exit(Simulated& process) {
    process.zombie = true;
    process.marked = false;
    for (auto& [pid, other] : table) {
      if (other.ppid == process.id.pid) other.ppid = adopter;
    }
  }

  const Simulated* read(int pid) {
    drift();
    const auto entry = table.find(pid);
    return entry == table.end() ? nullptr : &entry->second;
  }
} kernel;

void run_history(unsigned seed, Totals& totals) {
  kernel = {};
  kernel.random.seed(seed);
  kernel.tag = kernel.below(2);
  Simulated& init = kernel.table[1];
  init.id = {1, 1};
  init.sid = 1;
  init.lasting = true;
  History<Linux> history(kernel, kernel.below(2) == 0);
  const TrackerRules rules = history.run_tracker(totals);
  if (rules.spare_daemons) return;

  // After a killed keeper, whatever is not ended must be reported.
  history.churn = 0;
  std::set<ProcessId> reported;
  for (const Process& process : TrackedTree(rules, kMarker).scan_with_doubts()) reported.insert(process.id);
  totals["unreported"] += kernel.count(
      [&](const Simulated& entry) { return entry.member && !entry.zombie && reported.count(entry.id) == 0; });
}

}  // namespace

// The process table, as the tracker sees it.

std::optional<Process> read_process(int pid) {
  const Simulated* entry = kernel.read(pid);
  if (entry == nullptr) return std::nullopt;
  Process process;
  process.id = entry->id;
  process.ppid = entry->ppid;
  process.sid = entry->sid;
  process.zombie = entry->zombie;
  return process;
}

std::vector<Process> list_processes(const CanSkip& /*can_skip*/) {
  std::vector<Process> processes{*read_process(1)};
  for (int pid = kFirstPid; pid < kFirstPid + kPids; ++pid) {
    if (const auto process = read_process(pid)) processes.push_back(*process);
  }
  return processes;
}

std::vector<std::string> read_arguments(int /*pid*/) { return {}; }

std::vector<std::string> read_environment(int pid) {
  const Simulated* entry = kernel.read(pid);
  return {entry != nullptr && entry->marked ? kMarker : "HOME=/"};
}

uint64_t read_resource_group(int pid) {
  if (const Simulated* entry = kernel.read(pid)) return entry->resource_group;
  return pid < kFirstPid ? 1 : 0;  // the tracker's own process is at home
}

bool os::has_tag(int pid, uint64_t /*tag*/) {
  const Simulated* entry = kernel.read(pid);
  return entry != nullptr && entry->member;
}

std::optional<ProcessId> find_adopter() { return kernel.table[kernel.adopter].id; }

Delivery signal_process(ProcessId /*id*/, int /*signal*/) { return Delivery::kGone; }

}  // namespace contained

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  contained::over_seeds(std::stoul(argv[1]), std::stoul(argv[2]),
                        {"outsidersClaimed", "missedWhenPrompt", "unreported"}, contained::run_history)
      .print();
}
