// What the wrapper tells a synchronous caller, who cannot otherwise know the command's own exit code from a failure to
// start it. It goes to the descriptor in --report-fd, as text with a NUL between fields:
//
//   started <root pid> <keeper pid> <keeper start>  |  failed <call> <code> <phase>  |  refused <code> <text>
//
// On Windows the keeper's pid is 0 if it could not start.
//
// Node counts it towards `maxBuffer`, so it is padded with spaces to a size that src/ts/child_process/spawn-sync.ts can
// allow for.
#pragma once

#include <string>

#include "core/system_error.h"
#include "protocol/message.h"

namespace contained {

inline std::string to_start_report(const Message& message) {
  constexpr size_t kReportBytes = 2048;
  std::string bytes = message.front();
  for (auto field = message.begin() + 1; field != message.end(); ++field) bytes += '\0' + *field;
  bytes.resize(kReportBytes, ' ');
  return bytes;
}

inline std::string to_start_report(const SystemError& failure) {
  return to_start_report(
      {"failed", failure.call(), std::to_string(failure.code()), std::to_string(static_cast<int>(failure.phase()))});
}

}  // namespace contained
