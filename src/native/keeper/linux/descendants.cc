#include "keeper/linux/descendants.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <map>
#include <set>

#include "core/fields.h"
#include "core/number.h"
#include "os/linux/procfs.h"

namespace contained {
namespace {

std::string own_children_file() { return "/proc/self/task/" + std::to_string(getpid()) + "/children"; }

void append_pids(std::string_view text, std::vector<int>& pids) {
  for (const std::string& word : split_fields(text, ' ')) {
    if (const auto pid = parse_number<int>(word)) pids.push_back(*pid);
  }
}

// Finds children through each parent's `children` files, or, on a kernel without them, in the whole process table.
class ChildIndex {
 public:
  ChildIndex() {
    if (const auto text = read_proc_file(AT_FDCWD, own_children_file())) {
      append_pids(*text, own_);
      return;
    }
    table_.emplace();
    for (const Process& process : list_processes()) (*table_)[process.ppid].push_back(process.id.pid);
    own_ = (*table_)[getpid()];
  }

  const std::vector<int>& own() const { return own_; }

  std::vector<int> of(const Process& parent, const Descriptor& directory) {
    if (table_) return (*table_)[parent.id.pid];
    std::vector<int> pids;
    for (const int thread : threads_of(parent, directory)) {
      append_pids(read_proc_file(directory.get(), "task/" + std::to_string(thread) + "/children").value_or(""), pids);
    }
    return pids;
  }

 private:
  static std::vector<int> threads_of(const Process& process, const Descriptor& directory) {
    if (process.threads <= 1) return {process.id.pid};
    return list_proc_directory(directory.get(), "task");
  }

  std::vector<int> own_;
  std::optional<std::map<int, std::vector<int>>> table_;
};

Process hidden_child(int pid) {
  Process process;
  process.id.pid = pid;
  process.ppid = getpid();
  process.pgid = getpgid(pid);
  process.sid = getsid(pid);
  return process;
}

int highest_descriptor_to_keep() {
  constexpr rlim_t kReserve = 16;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::clamp<rlim_t>(limit.rlim_cur, kReserve, INT_MAX) - kReserve);
}

}  // namespace

bool Descendant::exists() const {
  if (directory) return faccessat(directory.get(), "stat", F_OK, 0) == 0;
  const auto now = read_process(process.id.pid);
  return now && now->id == process.id;
}

bool Descendant::signal(int number) const {
  if (process.ppid == getpid()) return kill(process.id.pid, number) == 0;
  const int pid = process.id.pid;
  return (directory ? signal_through(directory, pid, number) : signal_process(process.id, number)) == Delivery::kSent;
}

std::vector<int> own_children() { return ChildIndex().own(); }

Process read_child(int pid) {
  auto process = read_process(pid);
  return process ? std::move(*process) : hidden_child(pid);
}

std::vector<Descendant> own_descendants(const std::function<bool(const Process&)>& accept) {
  const int self = getpid();
  const int highest_kept = highest_descriptor_to_keep();
  ChildIndex index;
  struct Lead {
    int pid;
    std::optional<size_t> parent;  // where it is in `found`; nothing for a child of ours
  };
  std::vector<Lead> leads;
  for (const int pid : index.own()) leads.push_back({pid, std::nullopt});

  std::vector<Descendant> found;
  // The pid that a parent listed may have passed to a stranger since. A ppid proves the link only if the parent that we
  // know still holds that pid afterwards.
  const auto is_linked = [&](const Process& process, const Lead& lead) {
    if (process.ppid == self) return true;
    return lead.parent && process.ppid == found[*lead.parent].process.id.pid && found[*lead.parent].exists();
  };
  std::set<int> seen;
  for (size_t i = 0; i < leads.size(); ++i) {
    const Lead lead = leads[i];
    if (!seen.insert(lead.pid).second) continue;
    Descriptor directory = open_process_directory(lead.pid);
    auto process = directory ? read_stat(directory.get(), "stat") : std::nullopt;
    if (!process && !lead.parent) process = hidden_child(lead.pid);
    if (!process || !accept(*process) || !is_linked(*process, lead)) continue;
    if (directory) {
      for (const int pid : index.of(*process, directory)) leads.push_back({pid, found.size()});
    }
    if (directory.get() > highest_kept) directory.reset();
    found.push_back({std::move(*process), std::move(directory)});
  }
  return found;
}

}  // namespace contained
