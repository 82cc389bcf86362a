// A container's command line: flags are only ever added, and only right after `run`.
#include <algorithm>
#include <cstdint>

#include "container/run.h"
#include "core/fields.h"
#include "require.h"

using namespace contained;

namespace contained {
uint64_t own_machine() { return 1; }
ProcessId own_process() { return {2, 3}; }
uint64_t own_pid_namespace() { return 4; }
uint64_t read_resource_group(int /*pid*/) { return 5; }
}  // namespace contained

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const Words argv = split_fields({reinterpret_cast<const char*>(data), size});
  auto run = find_container_run(argv.empty() ? "" : argv.front(), argv, {1 << 20, 1, 1});
  if (!run) return 0;
  run->add_labels("SPAWN_CONTAINED=1:a@5:2:3:4:kill:label", own_process());
  REQUIRE(argv.at(run->flags_at - 1) == "run");
  REQUIRE(!run->removes || std::any_of(argv.begin(), argv.end(), [](auto& word) { return starts_with(word, "--rm"); }));
  const auto added = run->argv.begin() + static_cast<std::ptrdiff_t>(run->flags_at);
  run->argv.erase(added, added + static_cast<std::ptrdiff_t>(run->argv.size() - argv.size()));
  REQUIRE(run->argv == argv);
  return 0;
}
