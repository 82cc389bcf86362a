// Where Linux and macOS differ, apart from the process table, Events and Backend. Each implements this in its os.cc.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/process.h"
#include "os/posix/descriptor.h"

namespace contained::os {

// Lists the caller's open descriptors.
extern const char* const kDescriptorDirectory;

// The posix_spawn flags that start a keeper without copying the caller's memory or its other descriptors.
extern const short kSpawnFlags;

// Both ends are close-on-exec.
DescriptorPair create_socket_pair();

void close_descriptors_from(int lowest);

// Gives every signal its default action, the C library's private ones included.
void reset_signal_actions();

// Resets only those private ones, which posix_spawn cannot be told to reset.
void reset_private_signal_actions();

std::string own_executable();

// As execve(), but it returns the error. On macOS, the program answers for its own privacy grants if a wrapper would
// otherwise answer for it.
int execute(const char* path, char* const* argv, char* const* env);

// Blocks until a socket has a byte to read, and returns close-on-exec copies of the descriptors that were sent with it.
// Only a keeper on Linux sends any, so macOS returns at once.
std::vector<Descriptor> peek_descriptors(int socket);

// The process at the other end of a Unix socket, or 0.
int socket_peer(int fd);

// As signal_process(), for a process whose `start` was read so soon after its birth that another might share it.
Delivery signal_child_of(int parent, ProcessId child, int signal);

// Gives this process a number that all its later descendants inherit, and that no copy of its environment carries.
// Returns it, or 0 where there is no place for one. Children can see it, so a root, which starts as in Node, gets none.
uint64_t tag_own_process();

bool has_tag(int pid, uint64_t tag);

// What some process has open at one descriptor.
struct Stream {
  enum class Kind { kUnknown, kFile, kFifo, kPipe, kSocket };
  Kind kind = Kind::kUnknown;  // closed, hidden from us, or no stream at all
  uint64_t id = 0;
  uint64_t other_end = 0;   // for a pipe or a FIFO, the `id` that its other end has
  bool is_regular = false;  // a file that is no device
  bool is_null = false;     // the null device

  // The same for all who share it. The null device has 0, since unrelated processes share that too.
  uint64_t shared_id() const { return is_null ? 0 : id; }
  bool is_channel() const { return kind != Kind::kUnknown && kind != Kind::kFile; }
  bool same_as(const Stream& other) const { return kind != Kind::kUnknown && kind == other.kind && id == other.id; }
};

Stream read_stream(int pid, int fd);

struct OpenStream {
  int fd = 0;
  Stream stream;
  bool reads = false;  // these two are known only for a channel or a regular file
  bool writes = false;
};

// All of a process's descriptors. None if it has gone or is hidden.
std::vector<OpenStream> read_streams(int pid);

// A process's anonymous memory. The first is quick, and counts shared pages in full. The second counts its share of
// them, so it can be added up over a tree.
uint64_t memory_at_most(const Process& process);
uint64_t memory_share(const Process& process);

// Counts that grow as a process works. Each is 0 where the OS keeps none, or hides it from us.
struct Effort {
  uint64_t cpu_ns = 0;
  uint64_t bytes_written = 0;  // to any descriptor
  uint64_t writes = 0;         // the calls that wrote those
  uint64_t bytes_to_disk = 0;
};

Effort read_effort(int pid);

// Whether `bytes_written` keeps up with a slow write to this descriptor.
bool counts_writes_promptly(int pid, int fd);

}  // namespace contained::os
