#include "keeper/report.h"

#include "core/lineage.h"

namespace contained {

std::vector<Message> name_processes(Backend& backend) {
  Message ended{"ended"};
  for (const auto& [pid, command] : backend.ended().described())
    ended.insert(ended.end(), {std::to_string(pid), command});
  Message spared{"spared"};
  for (const Spared& one : backend.sparing().spared()) {
    append_process(spared, one.process.id);
    spared.emplace_back(name_of(one.reason));
  }
  std::vector<Message> messages;
  if (ended.size() > 1) messages.push_back(std::move(ended));
  if (spared.size() > 1) messages.push_back(std::move(spared));
  return messages;
}

Message closed_message(const Closing& closing, Backend& backend, const std::vector<Process>& survivors) {
  const std::string terminated = std::to_string(backend.ended().count());
  return with_processes({"closed", closing.ended_by(), terminated, std::to_string(closing.duration_ms())},
                        ids_of(survivors));
}

}  // namespace contained
