// A PID namespace for one tree. When its init dies, the kernel kills everything in it.
//
// The keeper stays outside and forks both the init and the root into it, so it still knows the root's host pid and
// status, and sees every member in the host's /proc. The init does nothing but reap orphans and die with the keeper.
#pragma once

#include "os/posix/descriptor.h"

namespace contained {

class PidNamespace {
 public:
  // Our later children are born inside.
  PidNamespace();
  ~PidNamespace();
  PidNamespace(const PidNamespace&) = delete;
  PidNamespace& operator=(const PidNamespace&) = delete;

  // Called in the root before exec, so that /proc agrees with the pids that it sees.
  static void mount_own_proc();

  int init_pid() const { return init_pid_; }

  // Lets the init exit once it has no children. For after the root's exit, when every member descends from the init.
  void release_init() { leash_.reset(); }

  // Tells the init to show that the shutdown has begun, since guards in the namespace cannot see the keeper.
  void tell_closing() const;

  void on_init_reaped() { init_pid_ = 0; }

  void kill_all() const;

 private:
  int init_pid_ = 0;
  Descriptor leash_;
};

}  // namespace contained
