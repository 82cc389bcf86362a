#include "linux/descendants.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/number.h"
#include "linux/procfs.h"

namespace contained {
namespace {

std::string own_children_file() { return "/proc/self/task/" + std::to_string(getpid()) + "/children"; }

void append_pids(std::string_view text, std::vector<int>& pids) {
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    if (const auto pid = parse_number<int>(word)) pids.push_back(*pid);
    text.remove_prefix(std::min(word.size() + 1, text.size()));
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
    try {
      return numbered_entries(directory.get(), "task");
    } catch (const SystemError&) {
      return {};
    }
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

// The pid that a parent listed may have passed to a stranger since. A ppid proves the link only if the parent that we
// know still holds that pid afterwards.
bool is_child_of(const Process& child, ProcessId parent) {
  if (child.ppid != parent.pid || child.id.start < parent.start) return false;
  const auto now = read_process(parent.pid);
  return now && now->id == parent;
}

}  // namespace

std::vector<int> own_children() { return ChildIndex().own(); }

std::vector<Process> own_descendants(const std::function<bool(const Process&)>& accept) {
  const int self = getpid();
  ChildIndex index;
  struct Lead {
    int pid;
    ProcessId parent;
  };
  std::vector<Lead> leads;
  for (const int pid : index.own()) leads.push_back({pid, {self, 0}});

  std::vector<Process> found;
  std::set<int> seen;
  for (size_t i = 0; i < leads.size(); ++i) {
    const Lead lead = leads[i];
    if (!seen.insert(lead.pid).second) continue;
    const Descriptor directory = open_process_directory(lead.pid);
    auto process = directory ? read_stat(directory.get(), "stat") : std::nullopt;
    if (!process && lead.parent.pid == self) process = hidden_child(lead.pid);
    if (!process || process->zombie || !accept(*process)) continue;
    if (process->ppid != self && !is_child_of(*process, lead.parent)) continue;
    if (directory) {
      for (const int pid : index.of(*process, directory)) leads.push_back({pid, process->id});
    }
    found.push_back(std::move(*process));
  }
  return found;
}

}  // namespace contained
