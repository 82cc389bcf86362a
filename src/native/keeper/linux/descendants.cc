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
#include "core/parallel.h"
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

  std::vector<int> of(const Process& parent, const Descriptor& directory) const {
    std::vector<int> pids;
    if (table_) return table_->count(parent.id.pid) > 0 ? table_->at(parent.id.pid) : pids;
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

// A pid that a parent listed, and what was then found there.
struct Lead {
  int pid = 0;
  std::optional<size_t> parent;  // where it is among those found; nothing for a child of ours
  std::optional<Descendant> found{};
  std::vector<int> children{};
};

void follow(Lead& lead, const ChildIndex& index, int highest_kept) {
  Descriptor directory = open_process_directory(lead.pid);
  auto process = directory ? read_stat(directory.get(), "stat") : std::nullopt;
  if (!process && !lead.parent) process = hidden_child(lead.pid);
  if (!process) return;
  if (directory) lead.children = index.of(*process, directory);
  if (directory.get() > highest_kept) directory.reset();
  lead.found = {std::move(*process), std::move(directory)};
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
  const ChildIndex index;
  std::vector<Descendant> found;
  std::set<int> seen;
  std::vector<Lead> next;
  const auto add_leads = [&](const std::vector<int>& pids, std::optional<size_t> parent) {
    for (const int pid : pids) {
      if (seen.insert(pid).second) next.push_back({pid, parent});
    }
  };
  // One generation at a time.
  for (add_leads(index.own(), std::nullopt); !next.empty();) {
    std::vector<Lead> leads = std::exchange(next, {});
    read_in_parallel(leads.size(), [&](size_t i) { follow(leads[i], index, highest_kept); });
    // The pid that a parent listed may have passed to another process since. A ppid proves the link only if the parent
    // that we know still holds that pid afterwards.
    std::map<size_t, bool> parent_exists;
    const auto is_linked = [&](const Process& process, std::optional<size_t> parent) {
      if (process.ppid == self) return true;
      if (!parent || process.ppid != found[*parent].process.id.pid) return false;
      if (parent_exists.count(*parent) == 0) parent_exists[*parent] = found[*parent].exists();
      return parent_exists[*parent];
    };
    for (Lead& lead : leads) {
      if (!lead.found || !accept(lead.found->process) || !is_linked(lead.found->process, lead.parent)) continue;
      add_leads(lead.children, found.size());
      found.push_back(std::move(*lead.found));
    }
  }
  return found;
}

}  // namespace contained
