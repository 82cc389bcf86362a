// A model of xnu, for the unchanged Darwin sources to run on. Each rule names the xnu function that it follows, as of
// xnu-11417 (macOS 15.4) unless it says otherwise. No process here is real, and neither is the time.
#pragma once

#include <sys/event.h>

#include <deque>
#include <string>
#include <vector>

#include "history.h"

namespace contained {

inline constexpr int kUser = 501;
inline constexpr uint64_t kTicksPerSecond = 24'000'000;  // of Apple silicon
inline constexpr long kBootSeconds = 1'700'000'000;

struct Switches {
  double macos = 15.4;
  bool sip = false;
  bool apps = false;  // launchd starts apps with the environment of whoever asks, as `open` has it do
  bool rosetta = false;
  std::set<std::string> denied;  // calls, by the names that Xnu::allows() is given
};

struct File {
  enum class Type { kPipe, kSocket, kTcp, kFifo, kRegular, kKqueue, kNull };
  Type type = Type::kRegular;
  uint64_t id = 0;
  uint64_t peer = 0;
  uint32_t flags = FREAD | FWRITE;
  // A Unix socket's path, or a TCP socket's port on 127.0.0.1. unp_connect gives an accepted socket its listener's.
  std::string address{};
  std::string peer_address{};
  bool listens = false;
};

struct Proc : Simulated {
  int pgid = 0;
  int uid = kUser;
  int oppid = 0;  // its real parent, while a debugger stands in for that
  uint64_t puniqueid = 0;
  uint32_t idversion = 0;
  uint32_t orig_ppidversion = 0;
  bool exiting = false;
  bool execing = false;     // its new image has no task port yet
  bool restricted = false;  // one of Apple's binaries
  bool ignores_term = false;
  bool was_listed = false;     // to the code under test
  bool was_described = false;  // after that, so that a snapshot has it
  int killed_by = 0;
  uint64_t cpu_ticks = 0;
  uint64_t footprint = 0;
  uint64_t logical_writes = 0;
  std::vector<std::string> argv{"/sbin/launchd"};
  std::vector<std::string> environment;  // besides HOME and the marker
  std::map<int, File> files;
};

struct Knote {
  int queue;
  struct kevent watch;
  uint32_t raised = 0;
  int seen_bytes = 0;
};

// Thrown through the code under test when it would wait for ever. No `catch` there takes it.
struct Stuck {};

struct Xnu : Table<Proc> {
  Switches switches;
  int pid_count = kPids;
  int self = 1;  // the process that the code under test runs as
  int64_t clock_ms = 0;
  long calls = 0;
  long denied_from_call = 0;
  std::vector<Knote> knotes;
  std::map<uint64_t, uint32_t> unread;             // bytes, by the id of the end that can read them
  std::set<int> foreign_descriptors;               // real ones that stand for another process's
  std::map<std::string, void*> private_functions;  // that a scene offers to dlsym
  std::vector<std::pair<ProcessId, int>> signals_sent;
  int last_named = 0;  // a pid that is not reused before the next call: see fork()
  // What happens while the code under test waits, one step at a time.
  std::deque<std::function<void()>> script;

  void boot(const Switches& chosen, unsigned seed = 0);

  Proc* fork(const Proc& parent);
  void launch(Proc& job);
  void setsid(Proc& process);
  void exec(Proc& process);
  void exit(Proc& process);
  void meddle(Proc& process);
  void attach(Proc& debugger, Proc& target);
  void detach(Proc& target);
  void deliver(Proc& target, int signal);

  // Every call begins here. False, with errno set, if a sandbox denies it.
  bool allows(const std::string& call);
  Proc* find(int pid);
  Proc* find_with_zombies(int pid);
  bool may_signal(const Proc& target);
  bool is_open(uint64_t file_id) const;

  // Lets a millisecond pass, and the next thing happen. False if there is none.
  bool step();
  void pass_time(int64_t ms);
  void raise(int16_t filter, int ident, uint32_t note, const Proc* source = nullptr);

 private:
  int last_pid_ = 0;
  uint64_t next_uniqueid_ = 1;
  uint32_t next_idversion_ = 1;
  uint64_t next_coalition_ = 2;
};

extern Xnu xnu;

}  // namespace contained
