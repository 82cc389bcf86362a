#pragma once

#include <array>
#include <functional>
#include <string_view>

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
  constexpr DWORD kBufferBytes = 64 * 1024;
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  if (!CreatePipe(&reading, &writing, nullptr, kBufferBytes)) throw_last_error("CreatePipe");
  return {Handle(reading), Handle(writing)};
}

// False if the reader has gone.
inline bool write_all(HANDLE pipe, std::string_view bytes) {
  DWORD written = 0;
  return WriteFile(pipe, bytes.data(), static_cast<DWORD>(bytes.size()), &written, nullptr) != FALSE;
}

// Blocks until no writer is left, and passes on the bytes as they come.
inline void read_to_end(HANDLE pipe, const std::function<void(std::string_view)>& on_bytes) {
  std::array<char, 4096> bytes{};
  DWORD size = 0;
  while (ReadFile(pipe, bytes.data(), static_cast<DWORD>(bytes.size()), &size, nullptr)) on_bytes({bytes.data(), size});
}

}  // namespace contained
