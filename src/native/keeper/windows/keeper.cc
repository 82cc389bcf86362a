#include "keeper/windows/keeper.h"

#include <algorithm>
#include <map>
#include <memory>

#include "core/attempt.h"
#include "core/number.h"
#include "keeper/windows/job_tree.h"
#include "os/windows/pipe.h"
#include "os/windows/process_handle.h"
#include "os/windows/thread.h"

namespace contained {
namespace {

class Keeper {
 public:
  void obey(const Message& message) {
    const std::string& name = message.front();
    const std::string& number = message.at(1);
    if (name == "hold") trees_[number] = std::make_shared<JobTree>(to_held_tree(message));
    const auto found = trees_.find(number);
    if (found == trees_.end()) return;
    // Nothing happens to a tree until it is stepped, so these two only keep up with the owner.
    if (name == "graces")
      found->second->change_graces(parse_number<int>(message.at(2)), parse_number<int>(message.at(3)));
    if (name == "closing") found->second->close();
    if (name == "end" || name == "keep") take_over(found->second, name == "keep");
    if (name == "end" || name == "keep" || name == "over") trees_.erase(found);
  }

  void on_owner_gone() {
    for (auto& held : trees_) attempt([&] { take_over(std::move(held.second), false); });
    for (const Handle& thread : threads_) WaitForSingleObject(thread.get(), INFINITE);
  }

 private:
  void take_over(std::shared_ptr<JobTree> tree, bool is_kept) {
    const auto has_ended = [](const Handle& thread) { return is_signalled(thread.get()); };
    threads_.erase(std::remove_if(threads_.begin(), threads_.end(), has_ended), threads_.end());
    threads_.push_back(
        start_thread([this, tree = std::move(tree), is_kept] { attempt([&] { end(*tree, is_kept); }); }));
  }

  void end(JobTree& tree, bool is_kept) const {
    std::vector<Trigger> triggers{{term_event_.get(), [&] { tree.hurry(); }}};
    // A harness that runs on Node takes its wrapper along when it dies.
    if (tree.harness() == nullptr || is_exiting(tree.harness())) {
      tree.on_harness_gone();
      tree.end_root_if_tied();
    } else {
      triggers.push_back({tree.harness(), [&] { tree.on_harness_gone(); }});
      if (!is_kept) tree.containment().cancel_signal != 0 ? tree.kill() : tree.on_wrapper_killed();
    }
    supervise(tree, triggers);
    tree.await_follow_up();
  }

  const Handle term_event_ = create_term_event(own_process());
  std::map<std::string, std::shared_ptr<JobTree>> trees_;
  std::vector<Handle> threads_;
};

}  // namespace

void run_keeper() {
  Keeper keeper;
  std::string unread;
  attempt([&] {
    read_to_end(GetStdHandle(STD_INPUT_HANDLE), [&](std::string_view bytes) {
      unread += bytes;
      while (const std::optional<Message> message = take_message(unread)) attempt([&] { keeper.obey(*message); });
    });
  });
  keeper.on_owner_gone();
}

}  // namespace contained
