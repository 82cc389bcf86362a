#include "core/limits.h"

#include "core/number.h"

namespace contained {
namespace {

constexpr uint64_t kMostTasks = uint64_t{1} << 22;
constexpr uint64_t kMostCpuPercent = 1'000'000;

bool read_count(std::string_view value, uint64_t most, uint64_t& count) {
  count = parse_number<uint64_t>(value).value_or(most + 1);
  return count <= most;
}

}  // namespace

bool Limits::take(std::string_view flag) {
  const std::string_view name = flag.substr(0, flag.find('=') + 1);
  const std::string_view value = flag.substr(name.size());
  if (name == "--max-memory=") {
    const auto bytes = parse_size(value);
    memory_bytes = bytes.value_or(0);
    return bytes.has_value();
  }
  if (name == "--max-tasks=") return read_count(value, kMostTasks, tasks);
  return name == "--max-cpu=" && read_count(value, kMostCpuPercent, cpu_percent);
}

std::string explain_limit_hit(LimitHit hit) {
  return hit == kMemoryLimit ? "the tree passed its memory limit (--max-memory), and was ended"
                             : "the tree passed its task limit (--max-tasks), and was ended";
}

}  // namespace contained
