#pragma once

#include <cstdint>
#include <string_view>

namespace contained {

// FNV-1a. Markers and labels store these, and std::hash differs between builds.
inline uint64_t digest(std::string_view bytes) {
  uint64_t state = 0xcbf29ce484222325;
  for (const char byte : bytes) state = (state ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return state;
}

}  // namespace contained
