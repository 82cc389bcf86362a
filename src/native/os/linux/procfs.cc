#include "os/linux/procfs.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>

#include "core/fields.h"
#include "core/number.h"
#include "os/linux/stat.h"
#include "os/linux/syscalls.h"

namespace contained {
namespace {

bool is_shortage(int code) { return code == EMFILE || code == ENFILE || code == ENOMEM; }

template <typename Result>
Result check_for_shortage(const char* call, Result result) {
  return result == -1 && is_shortage(errno) ? check(call, result) : result;
}

Descriptor open_entry(int base, const std::string& path, int flags) {
  return Descriptor(check_for_shortage("open", openat(base, path.c_str(), flags | O_RDONLY | O_CLOEXEC)));
}

using Chunk = std::array<char, 4096>;

ssize_t read_chunk(const Descriptor& file, Chunk& chunk) {
  return check_for_shortage("read", retry_interrupted([&] { return read(file.get(), chunk.data(), chunk.size()); }));
}

}  // namespace

Descriptor open_process_directory(int pid) { return open_entry(AT_FDCWD, "/proc/" + std::to_string(pid), O_DIRECTORY); }

std::optional<std::string> read_proc_file(int base, const std::string& path) {
  const Descriptor file = open_entry(base, path, 0);
  if (!file) return std::nullopt;
  std::string text;
  Chunk chunk;
  for (ssize_t count = 0; (count = read_chunk(file, chunk)) > 0;) text.append(chunk.data(), count);
  return text;
}

std::optional<Process> read_stat(int base, const std::string& path) {
  static const long ticks_per_second = sysconf(_SC_CLK_TCK);
  static const long page_bytes = sysconf(_SC_PAGESIZE);
  const Descriptor file = open_entry(base, path, 0);
  if (!file) return std::nullopt;
  // It always comes whole in one read.
  Chunk chunk;
  const ssize_t count = read_chunk(file, chunk);
  if (count <= 0) return std::nullopt;
  return parse_stat({chunk.data(), static_cast<size_t>(count)}, ticks_per_second, page_bytes);
}

std::vector<int> list_proc_directory(int base, const std::string& path) {
  try {
    return numbered_entries(base, path.c_str());
  } catch (const SystemError& failure) {
    if (is_shortage(failure.code())) throw;
    return {};
  }
}

std::optional<uint64_t> number_after(std::string_view text, std::string_view name) {
  while (!starts_with(text, name)) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return std::nullopt;
    text.remove_prefix(end + 1);
  }
  text.remove_prefix(std::min(text.find_first_not_of(" \t", name.size()), text.size()));
  return parse_number<uint64_t>(text.substr(0, text.find_first_of(" \n")));
}

std::string read_link(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  return size > 0 ? std::string(target.data(), size) : std::string();
}

Delivery signal_through(const Descriptor& directory, int pid, int signal) {
  long result = syscall(kPidfdSendSignal, directory.get(), signal, nullptr, 0);
  if (result == -1 && errno != ESRCH) {
    // Before Linux 5.1, or under a seccomp filter, a check just before the signal has to do.
    if (faccessat(directory.get(), "stat", F_OK, 0) == -1) return Delivery::kGone;
    result = kill(pid, signal);
  }
  if (result == 0) return Delivery::kSent;
  return errno == ESRCH ? Delivery::kGone : Delivery::kDenied;
}

Delivery signal_checked(ProcessId id, int parent, int signal) {
  if (id.pid <= 0) return Delivery::kGone;
  // The directory is opened first and checked second, so the pid cannot change hands in between.
  const Descriptor directory = open_process_directory(id.pid);
  const auto process = directory ? read_stat(directory.get(), "stat") : std::nullopt;
  if (!process || process->id != id || (parent != 0 && process->ppid != parent)) return Delivery::kGone;
  return signal_through(directory, id.pid, signal);
}

Descriptor open_pidfd(int pid) { return Descriptor(static_cast<int>(syscall(kPidfdOpen, pid, 0))); }

}  // namespace contained
