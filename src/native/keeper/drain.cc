#include "keeper/drain.h"

#include <unistd.h>

#include <algorithm>

namespace contained {
namespace {

// A process that was only just forked has yet to set up its pipes, or to call setsid, so it is not judged at once.
constexpr int kSettleMs = 100;

}  // namespace

void Drain::note_stdio() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) stdio_[fd] = os::read_stream(getpid(), fd);
}

bool Drain::is_internal(const os::Stream& stream) const {
  return stream.is_channel() &&
         std::none_of(stdio_.begin(), stdio_.end(), [&](const os::Stream& own) { return own.same_as(stream); });
}

// It reads from inside the tree and writes to the outside. The earlier stages of a pipeline end before the last does.
bool Drain::is_last_filter(int pid) const {
  return is_internal(os::read_stream(pid, STDIN_FILENO)) && !is_internal(os::read_stream(pid, STDOUT_FILENO));
}

bool Drain::in_progress(const std::vector<Process>& members, int64_t ms_since_root_exit) const {
  return std::any_of(members.begin(), members.end(), [&](const Process& member) {
    return (member.running && ms_since_root_exit < kSettleMs) || is_last_filter(member.id.pid);
  });
}

}  // namespace contained
