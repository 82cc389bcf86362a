// kqueue. Processes and signals are the model's, and descriptors are real.
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <cerrno>

#include "model/xnu.h"

using contained::Knote;
using contained::xnu;

// filt_procevent and filt_signal. Only its debugger hears of a traced process's exit.
void contained::Xnu::raise(int16_t filter, int ident, uint32_t note, const Proc* source) {
  const bool is_quashed = source != nullptr && source->oppid != 0;
  for (Knote& knote : knotes) {
    struct kevent& watch = knote.watch;
    if (watch.filter != filter || static_cast<int>(watch.ident) != ident || (watch.flags & EV_ONESHOT) != 0) continue;
    if (!is_quashed) knote.raised |= filter == EVFILT_PROC ? watch.fflags & note : note;
    if (filter == EVFILT_PROC && note == NOTE_EXIT) watch.flags |= EV_EOF | EV_ONESHOT;
  }
}

namespace {

// kevent_register. filt_procattach: a process must be alive, and only what it does from now on is seen.
int apply(int queue, const struct kevent& change) {
  const bool is_process = change.filter == EVFILT_PROC;
  if (!xnu.allows(is_process ? "EVFILT_PROC" : "kevent")) return -1;
  // No sandbox denies this alone. It makes a control, in which nobody hears of a fork.
  if (is_process && (change.fflags & NOTE_FORK) != 0 && xnu.switches.denied.count("NOTE_FORK") > 0) return 0;
  const auto known = std::find_if(xnu.knotes.begin(), xnu.knotes.end(), [&](const Knote& knote) {
    const bool is_spent = (knote.watch.flags & EV_ONESHOT) != 0 && knote.raised == 0;
    return knote.queue == queue && knote.watch.filter == change.filter && knote.watch.ident == change.ident &&
           !is_spent;
  });
  if (known != xnu.knotes.end()) {
    (change.flags & EV_DELETE) != 0 ? void(xnu.knotes.erase(known)) : void(known->watch.fflags = change.fflags);
    return 0;
  }
  errno = (change.flags & EV_DELETE) != 0 ? ENOENT : ESRCH;
  if (errno == ENOENT || (is_process && xnu.find(static_cast<int>(change.ident)) == nullptr)) return -1;
  xnu.knotes.push_back({queue, change});
  return 0;
}

// filt_soread and filt_piperead: EV_EOF once the writers have gone, even with data unread.
void poll_descriptor(Knote& knote) {
  pollfd one{static_cast<int>(knote.watch.ident), POLLIN | POLLRDHUP, 0};
  int bytes = 0;
  poll(&one, 1, 0);
  ioctl(one.fd, FIONREAD, &bytes);
  const bool had_ended = (knote.watch.flags & EV_EOF) != 0;
  const bool has_ended = (one.revents & (POLLHUP | POLLRDHUP)) != 0;
  const bool is_new = std::exchange(knote.seen_bytes, bytes) < bytes || has_ended != had_ended;
  if (has_ended) knote.watch.flags |= EV_EOF;
  knote.raised = (knote.watch.flags & EV_CLEAR) != 0 ? is_new : bytes > 0 || has_ended;
}

// kqueue_process
int collect(int queue, struct kevent* events, int room) {
  int count = 0;
  for (Knote& knote : xnu.knotes) {
    if (knote.queue != queue || count == room) continue;
    if (knote.watch.filter == EVFILT_READ) poll_descriptor(knote);
    if (knote.raised == 0) continue;
    events[count] = knote.watch;
    events[count++].fflags = std::exchange(knote.raised, 0);
  }
  return count;
}

}  // namespace

int kqueue() { return xnu.allows("kqueue") ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1; }

int kevent(int queue, const struct kevent* changes, int change_count, struct kevent* events, int room,
           const timespec* timeout) {
  if (change_count > 0) return apply(queue, *changes);
  if (!xnu.allows("kevent")) return -1;
  const int64_t due = timeout == nullptr ? 0 : xnu.clock_ms + (timeout->tv_sec * 1000) + (timeout->tv_nsec / 1000000);
  for (;;) {
    const int count = collect(queue, events, room);
    if (count > 0 || (timeout != nullptr && xnu.clock_ms >= due)) return count;
    if (xnu.step()) continue;
    if (timeout == nullptr) throw contained::Stuck{};
    xnu.clock_ms = std::max(xnu.clock_ms, due);
  }
}
