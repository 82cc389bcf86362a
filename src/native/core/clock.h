#pragma once

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdint>
#include <ctime>
#include <thread>

namespace contained {

// As a timeout.
inline constexpr int kForever = -1;

inline int sooner(int a, int b) { return a == kForever || b == kForever ? std::max(a, b) : std::min(a, b); }

inline int time_until(int64_t due, int64_t now) { return static_cast<int>(std::clamp<int64_t>(due - now, 0, INT_MAX)); }

// Milliseconds on a clock that only goes forward.
inline int64_t now_ms() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

// The CPU time that this process has used since std::clock() gave `began`.
inline int64_t cpu_ms_since(std::clock_t began) {
  return static_cast<int64_t>(std::clock() - began) * 1000 / CLOCKS_PER_SEC;
}

inline void sleep_ms(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

}  // namespace contained
