// The limits on a whole tree, and the flags that carry them. They are stored in users' configs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace contained {

// As in src/ts/core/limits.ts. 0 is no limit.
struct Limits {
  uint64_t memory_bytes = 0;
  uint64_t tasks = 0;
  uint64_t cpu_percent = 0;  // of one core

  bool any() const { return memory_bytes > 0 || tasks > 0 || cpu_percent > 0; }

  // False unless it is one of ours, with a value that fits.
  bool take(std::string_view flag);
};

// The limit that a tree has passed, by its name in a report. Empty for none.
using LimitHit = std::string_view;
inline constexpr LimitHit kMemoryLimit = "memory";
inline constexpr LimitHit kTaskLimit = "tasks";

// For the wrapper's stderr.
inline constexpr const char* kLimitRefused = "a limit cannot be enforced here (see 'spawn-contained doctor'): ";
std::string explain_limit_hit(LimitHit hit);

}  // namespace contained
