#include "protocol/windows/held_tree.h"

namespace contained {

HeldTree HeldTree::copy() const {
  return {Job(copy_of(job.get())),
          copy_of(root.get()),
          harness ? copy_of(harness.get()) : nullptr,
          root_session,
          verbatim,
          is_root_tied,
          request};
}

Message to_hold_message(const std::string& number, const HeldTree& tree, HANDLE keeper) {
  Message message{"hold", number};
  for (HANDLE handle : {tree.job.get(), tree.root.get(), tree.harness.get()}) {
    message.push_back(std::to_string(handle == nullptr ? 0 : HandleToLong(copy_into(keeper, handle))));
  }
  message.insert(message.end(),
                 {std::to_string(tree.root_session), tree.verbatim ? "1" : "0", tree.is_root_tied ? "1" : "0"});
  const Message request = to_message(tree.request);
  message.insert(message.end(), request.begin(), request.end());
  return message;
}

HeldTree to_held_tree(const Message& hold) {
  constexpr int kRequestAt = 8;
  const auto handle_at = [&](size_t index) { return Handle(LongToHandle(int_field(hold, index))); };
  return {Job(handle_at(2)),
          handle_at(3),
          handle_at(4),
          int_field(hold, 5),
          int_field(hold, 6) != 0,
          int_field(hold, 7) != 0,
          to_request({hold.begin() + kRequestAt, hold.end()})};
}

}  // namespace contained
