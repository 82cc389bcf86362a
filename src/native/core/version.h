// A package can be replaced under a live harness, whose JavaScript, addon and keepers then differ in age.
#pragma once

namespace contained {

// Raise it, here and in src/ts/binaries.ts, with any change to the addon's functions or the keeper's messages.
inline constexpr int kVersion = 9;

}  // namespace contained
