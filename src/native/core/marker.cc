#include "core/marker.h"

#include <atomic>
#include <chrono>

#include "core/fields.h"
#include "core/number.h"

namespace contained {
namespace {

std::string policy_field(const DaemonPolicy& policy) {
  if (policy.mode != Daemons::kAuto) return policy.mode == Daemons::kSpare ? "spare" : "kill";
  std::string field = policy.root_asked ? "auto-asked" : "auto";
  for (const std::string& name : policy.names) field += '/' + name;
  return field;
}

}  // namespace

std::string create_marker(ProcessId owner, const DaemonPolicy& policy, const std::string& label) {
  // The creator and a counter make the id unique. The clock separates two copies of the addon in one process.
  static std::atomic<uint64_t> count{0};
  static const int self = own_process().pid;
  static const std::string origin =
      std::to_string(self) + '-' + std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
  static const std::string pid_namespace = std::to_string(own_pid_namespace());
  const std::string tree = origin + '-' + std::to_string(++count) + '@' + std::to_string(read_resource_group(self));
  const char* version = policy.mode == Daemons::kAuto ? "2:" : "1:";
  return std::string(kMarkerPrefix) + version + tree + ':' + std::to_string(owner.pid) + ':' +
         std::to_string(owner.start) + ':' + pid_namespace + ':' + policy_field(policy) + ':' + label;
}

ProcessId owner_in(const std::string& marker) {
  std::vector<std::string> fields = split_fields(marker, ':');
  fields.resize(4);
  return {parse_number<int>(fields[2]).value_or(0), parse_number<uint64_t>(fields[3]).value_or(0)};
}

std::string with_resource_group(std::string marker, uint64_t resource_group) {
  const size_t start = marker.find('@') + 1;
  return marker.replace(start, marker.find(':', start) - start, std::to_string(resource_group));
}

std::string without_label(const std::string& marker) {
  constexpr int kFieldsBefore = 6;
  size_t end = 0;
  for (int field = 0; field < kFieldsBefore; ++field) end = marker.find(':', end) + 1;
  return marker.substr(0, end);
}

}  // namespace contained
