// The process table. Each OS implements this in its own folder.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace contained {

// Names one process for as long as the machine stays up. The OS fixes `start` when it creates the process, so a change
// of the wall clock does not move it. A `start` of 0 stands for a process that the OS hides from us.
struct ProcessId {
  int pid = 0;
  uint64_t start = 0;

  bool operator==(const ProcessId& other) const { return pid == other.pid && start == other.start; }
  bool operator!=(const ProcessId& other) const { return !(*this == other); }
  bool operator<(const ProcessId& other) const { return pid != other.pid ? pid < other.pid : start < other.start; }
};

struct Process {
  ProcessId id;
  int ppid = 0;
  int pgid = 0;  // POSIX only
  int sid = 0;   // POSIX only
  int threads = 1;
  bool zombie = false;
  bool exiting = false;  // macOS only: too far gone to be watched, but no zombie yet
  bool running = false;  // on a CPU, or waiting for one or for the disk; not known on Windows
  // Only macOS gives the next three, and there no two processes share a `start` or a `version`. Elsewhere they are 0.
  uint32_t version = 0;  // each exec replaces it
  // Of the process that forked this one, even if that has gone. From macOS 13, of the parent at the latest exec.
  uint64_t parent_start = 0;
  // Of the process that forked this one, as it was then. An exec keeps it. From macOS 15.4.
  uint32_t parent_version = 0;
  std::string name;
  uint64_t rss_bytes = 0;
  double cpu_ms = 0;
};

// Nothing if the process has gone or is hidden.
std::optional<Process> read_process(int pid);

// Every process that we can see. The list is not taken in one instant. On macOS, where naming a process takes fewer
// calls than reading it, those that `can_skip` picks are left out. Other systems never ask it.
using CanSkip = std::function<bool(ProcessId id, uint32_t version)>;
std::vector<Process> list_processes(const CanSkip& can_skip = nullptr);

// Milliseconds since 1970, for display only.
double wall_clock_start_ms(const Process& process);

// UTF-8 on Windows. Empty where they cannot be read.
std::vector<std::string> read_arguments(int pid);
std::vector<std::string> read_environment(int pid);

// What a fork inherits and a copy of the environment does not: a digest of the cgroups on Linux, and the resource
// coalition on macOS. 0 where there is none, or it cannot be read. Markers store it, so it must not change its form.
uint64_t read_resource_group(int pid);

enum class Delivery { kSent, kGone, kDenied };

// Signals that very process, never a later holder of its pid. On Windows any signal but 0 terminates it, except that
// SIGTERM asks a keeper to end its trees.
Delivery signal_process(ProcessId id, int signal);

ProcessId own_process();

// Tells apart the PID namespaces in which a pid can be meant. 0 where the OS has none.
uint64_t own_pid_namespace();

// Tells apart the machines that may share a container engine: a digest of this boot's id, or on Windows, whose starts
// are times of day, of the computer's name. 0 where it cannot be read. Labels store it.
uint64_t own_machine();

}  // namespace contained
