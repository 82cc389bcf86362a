#pragma once

#include <stdexcept>
#include <string>

namespace contained {

// What was being done, which decides whom an error blames. src/ts/backend/failures.ts has the same numbers.
enum class Phase {
  kSetup,      // containing the command
  kCommand,    // what child_process does too: its stdio, folder, user and file
  kNamespace,  // making a PID namespace
  kProcfs,     // finding ourselves in /proc
  kKeeper,     // running the keeper
  kVersion,    // agreeing on a version with it
  kRefused,    // quoting a command for Windows, which can refuse it
  kLimits,     // having the kernel enforce a limit
};

// A failed OS call: its name, and errno or GetLastError().
class SystemError : public std::runtime_error {
 public:
  SystemError(const std::string& call, int code, Phase phase = Phase::kSetup)
      : std::runtime_error(call), code_(code), phase_(phase) {}

  const char* call() const { return what(); }
  int code() const { return code_; }
  Phase phase() const { return phase_; }

 private:
  int code_;
  Phase phase_;
};

// Runs `step`, whose failures belong to `phase`, but for a limit that is refused.
template <typename Step>
auto during(Phase phase, Step step) {
  try {
    return step();
  } catch (const SystemError& failure) {
    if (failure.phase() == Phase::kLimits) throw;
    throw SystemError(failure.call(), failure.code(), phase);
  }
}

}  // namespace contained
