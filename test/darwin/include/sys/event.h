#pragma once

#include <cstdint>
#include <ctime>

struct kevent {
  uintptr_t ident;
  int16_t filter;
  uint16_t flags;
  uint32_t fflags;
  intptr_t data;
  void* udata;
};

#define EV_SET(event, a, b, c, d, e, f) (*(event) = {static_cast<uintptr_t>(a), (b), (c), (d), (e), (f)})

inline constexpr int16_t EVFILT_READ = -1, EVFILT_PROC = -5, EVFILT_SIGNAL = -6;
inline constexpr uint16_t EV_ADD = 0x1, EV_DELETE = 0x2, EV_ONESHOT = 0x10, EV_CLEAR = 0x20, EV_EOF = 0x8000;
inline constexpr uint32_t NOTE_EXIT = 0x80000000, NOTE_FORK = 0x40000000, NOTE_EXEC = 0x20000000;

int kqueue();
int kevent(int queue, const struct kevent* changes, int change_count, struct kevent* events, int room,
           const timespec* timeout);
