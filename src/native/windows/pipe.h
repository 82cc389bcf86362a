#pragma once

#include "windows/handle.h"

namespace contained {

// A two-way pipe, made as child_process makes them. Neither end is inheritable.
struct Pipe {
  Handle ours;  // overlapped, for the event loop
  Handle theirs;
};

Pipe create_pipe(bool theirs_overlapped);

enum class PipeStatus {
  kUnknown,  // it is no pipe, or we may not ask
  kOpen,
  kFull,    // a write would block
  kInUse,   // some process is in a blocking read or write on this end, which proves the other end open
  kHungUp,  // the other end is closed, though unread data may remain
};

// Neither reads nor writes. This waits for as long as the end is in use, so it belongs on a thread that may block.
PipeStatus probe_pipe(HANDLE pipe);

// The same, but gives kInUse after `timeout_ms`.
PipeStatus probe_pipe_within(HANDLE pipe, DWORD timeout_ms);

}  // namespace contained
