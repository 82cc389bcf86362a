// System calls that are newer than the oldest headers we build with. Since Linux 5.1, x64 and arm64 share new numbers.
#pragma once

#include <sys/syscall.h>

namespace contained {

inline constexpr long kPidfdSendSignal = 424;
inline constexpr long kPidfdOpen = 434;
inline constexpr long kCloseRange = 436;
inline constexpr long kKcmp = __NR_kcmp;
inline constexpr long kStatx = __NR_statx;

}  // namespace contained
