#pragma once

#include "os/windows/handle.h"

namespace contained {

// A two-way pipe, made as child_process makes them. Neither end is inheritable.
struct Pipe {
  Handle ours;  // overlapped, for the event loop
  Handle theirs;
};

Pipe create_pipe(bool theirs_overlapped);

// For code that blocks.
struct OneWayPipe {
  Handle reading;
  Handle writing;
};

inline OneWayPipe create_one_way_pipe() {
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  if (!CreatePipe(&reading, &writing, nullptr, 0)) throw_last_error("CreatePipe");
  return {Handle(reading), Handle(writing)};
}

}  // namespace contained
