#include "core/marker.h"

#include <atomic>
#include <chrono>

namespace contained {

std::string create_marker(ProcessId owner, bool spare_daemons, const std::string& label) {
  // The creator and a counter make the id unique. The clock separates two copies of the addon in one process.
  static std::atomic<uint64_t> count{0};
  static const int self = own_process().pid;
  static const std::string origin =
      std::to_string(self) + '-' + std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
  static const std::string pid_namespace = std::to_string(own_pid_namespace());
  const std::string tree = origin + '-' + std::to_string(++count) + '@' + std::to_string(read_domain(self));
  return std::string(kMarkerPrefix) + "1:" + tree + ':' + std::to_string(owner.pid) + ':' +
         std::to_string(owner.start) + ':' + pid_namespace + (spare_daemons ? ":spare:" : ":kill:") + label;
}

std::string with_domain(std::string marker, uint64_t domain) {
  const size_t start = marker.find('@') + 1;
  return marker.replace(start, marker.find(':', start) - start, std::to_string(domain));
}

std::string without_label(const std::string& marker) {
  constexpr int kFieldsBefore = 6;
  size_t end = 0;
  for (int field = 0; field < kFieldsBefore; ++field) end = marker.find(':', end) + 1;
  return marker.substr(0, end);
}

}  // namespace contained
