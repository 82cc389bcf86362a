// What a tree does about members that may no longer be the server's: the options `daemons` and `spare`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contained {

enum class Daemons {
  kAuto,   // spare on the evidence in core/sparing.h
  kKill,   // end everything
  kSpare,  // spare whatever has left the root's session
};

inline constexpr std::string_view kRootAskedFlag = "--root-asked";

struct DaemonPolicy {
  Daemons mode = Daemons::kAuto;
  std::vector<std::string> names;  // programs to spare under kAuto, besides those in core/programs.cc
  // The root started with SPAWN_CONTAINED_SPARE=1. Every member inherits that, so it says nothing about any of them.
  bool root_asked = false;

  // False unless the flag is one of these, with a value that fits.
  bool take(std::string_view flag);
  std::vector<std::string> flags() const;
};

// Whether an environment holds SPAWN_CONTAINED_SPARE=1.
bool asks_to_be_spared(const std::vector<std::string>& environment);

}  // namespace contained
