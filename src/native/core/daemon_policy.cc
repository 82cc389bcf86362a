#include "core/daemon_policy.h"

#include <algorithm>
#include <array>

#include "core/fields.h"

namespace contained {
namespace {

// In the order of Daemons.
constexpr std::array<std::string_view, 3> kModeFlags{"--daemons=auto", "--daemons=kill", "--daemons=spare"};
constexpr std::string_view kNameFlag = "--spare=";

// The marker keeps names between slashes, in a field that ends at a colon.
bool is_program_name(std::string_view name) {
  return !name.empty() && name.find_first_of("/\\:") == std::string_view::npos;
}

}  // namespace

bool DaemonPolicy::take(std::string_view flag) {
  if (flag == kRootAskedFlag) return root_asked = true;
  if (starts_with(flag, kNameFlag)) {
    names.emplace_back(flag.substr(kNameFlag.size()));
    return is_program_name(names.back());
  }
  const auto index = static_cast<size_t>(std::find(kModeFlags.begin(), kModeFlags.end(), flag) - kModeFlags.begin());
  if (index == kModeFlags.size()) return false;
  mode = static_cast<Daemons>(index);
  return true;
}

std::vector<std::string> DaemonPolicy::flags() const {
  std::vector<std::string> all{std::string(kModeFlags[static_cast<size_t>(mode)])};
  for (const std::string& name : names) all.push_back(std::string(kNameFlag) + name);
  if (root_asked) all.emplace_back(kRootAskedFlag);
  return all;
}

bool asks_to_be_spared(const std::vector<std::string>& environment) {
  return std::find(environment.begin(), environment.end(), "SPAWN_CONTAINED_SPARE=1") != environment.end();
}

}  // namespace contained
